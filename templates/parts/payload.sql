{% set payload = << c.PayloadText >> %}
