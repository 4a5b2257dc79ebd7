-- << lookup.Comment >>
stored_<< lookup.Name >> as (

    select
        << lookup.Group >>,
        max(<< lookup.Column >>) as _stored_<< lookup.Name >>
    from {{ tidemark_stored_or('<< lookup.From >>') }}
    where << lookup.Among >> and {{ tidemark_dates_before(<< lookup.Reach >>) }}
    group by << lookup.GroupBy >>

),

joined_<< lookup.Name >> as (

    select
        << lookup.From >>.*,
        stored_<< lookup.Name >>._stored_<< lookup.Name >>
    from << lookup.From >>
    left join stored_<< lookup.Name >>
        << lookup.Join >>

),

compared_<< lookup.Name >> as (

    select
        *,
        coalesce(lag(<< lookup.Column >>) over (
            partition by
                << lookup.Partition >>
            order by
                << c.ArrivalOrder >>
        ), _stored_<< lookup.Name >>) as _previous_<< lookup.Name >>
    from joined_<< lookup.Name >>

),
