-- One row per torsion and whole degree that occurs: the distribution behind headline_floor.
--   degrees: A distance between two structures, rounded up.
--   within: The share of positions at that distance or less, from 0 to 1.
create or replace view floor_distribution as
with counted as (
    select torsion, ceil(distance)::integer as degrees, count(*) as n
    from pair_differences
    where
        in_population(ss, 'core')
        and pair_id in (
            select pair_strata.pair_id
            from pair_strata
            inner join headline_floor on list_contains(pair_strata.strata, headline_floor.stratum)
        )
    group by all
)

select
    torsion,
    degrees,
    sum(n) over (partition by torsion order by degrees)
    / sum(n) over (partition by torsion) as within
from counted
order by torsion, degrees;
