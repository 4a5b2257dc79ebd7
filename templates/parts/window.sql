{% set ledger = ref('<< c.Names.Ledger >>') %}
{% set window = tidemark_window(ledger, days=<< c.Reconcile.Days >>) %}
