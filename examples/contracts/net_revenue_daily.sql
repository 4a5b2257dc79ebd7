-- A refund counts against the day of its payment, for 30 days.
with refunded as (
    select payments.payment_id, sum(refunds.amount) as amount
    from payments
    inner join refunds on payments.payment_id = refunds.payment_id
    where refunds._day between payments._day and payments._day + 30
    group by 1
)

select
    payments._day as event_date,
    sum(payments.amount) as paid,
    coalesce(sum(refunded.amount), 0) as refunded_amount,
    sum(payments.amount) - coalesce(sum(refunded.amount), 0) as net_revenue
from payments
left join refunded on payments.payment_id = refunded.payment_id
group by 1;
