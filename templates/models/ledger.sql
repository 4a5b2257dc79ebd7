-- What the intake holds, by arrival date and day, and how much of it is
-- published. Models compare themselves with this small table to find the days
-- that they must recompute. Each run replaces all of it.
<< table_config(contract.LedgerTable) >>
<< set_contract(contract) >>

{{ tidemark_ledger(contract) }}
