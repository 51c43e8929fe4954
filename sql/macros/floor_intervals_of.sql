-- The rows of floor_intervals for another population: core, helix, sheet, coil or all.
--   mean_low: The 2.5th percentile of the mean over 1,000 resamples of the stratum's families;
--     NULL for a single family.
--   mean_high: The 97.5th.
--   family_mean_low: The 2.5th percentile of family_mean.
--   family_mean_high: The 97.5th.
create or replace macro floor_intervals_of(among) as table
    with summary as materialized (
        select
            *,
            row_number() over () as place
        from floor_summary(among, false)
    ),

    units as (
        select
            place,
            proteins,
            unnest(range(proteins)) as unit,
            unnest(families).positions as positions,
            unnest(families).total as total
        from summary
        where proteins > 1
    ),

    draws as (
        select
            sizes.proteins,
            resamples.resample,
            resample_draw(resamples.resample, sizes.unit, sizes.proteins) as unit
        from (select distinct proteins, unit from units) as sizes
        cross join range(1000) as resamples (resample)
    ),

    resampled as (
        select
            units.place,
            draws.resample,
            exact_sum(units.total) / sum(units.positions) as mean,
            exact_mean(units.total / units.positions) as family_mean
        from draws
        inner join units using (proteins, unit)
        group by all
    ),

    intervals as (
        select
            place,
            quantile_cont(mean, [0.025, 0.975]) as pooled,
            quantile_cont(family_mean, [0.025, 0.975]) as weighted
        from resampled
        group by place
    )

    select
        summary.stratum,
        summary.torsion,
        summary.pairs,
        summary.proteins,
        summary.mean,
        intervals.pooled[1] as mean_low,
        intervals.pooled[2] as mean_high,
        summary.family_mean,
        intervals.weighted[1] as family_mean_low,
        intervals.weighted[2] as family_mean_high
    from summary
    left join intervals using (place)
    order by summary.place;
