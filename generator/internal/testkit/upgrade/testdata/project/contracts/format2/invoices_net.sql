select
    invoices._day as event_date,
    invoices.id,
    invoices.yen - coalesce(sum(credits.yen), 0) as net
from invoices
left join credits on invoices.id = credits.invoice_id and credits._day between invoices._day - 1 and invoices._day + 2
group by invoices._day, invoices.id, invoices.yen
