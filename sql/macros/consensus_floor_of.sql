-- The rows of consensus_floor for another population: core, helix, sheet, coil or all.
--   stratum: all pairs, or independent if only entries independent of the left-out one may vote.
--   torsion: phi or psi.
--   proteins: Families with such an entry.
--   entries: Entries that were left out and predicted.
--   positions: Their positions at which four or more other entries have the angle.
--   mean: Mean circular distance from the circular median of the others, in degrees.
--   median: Its median.
--   p90: Its 90th percentile.
--   family_mean: The mean of the families' means, in which each protein weighs the same.
--   pair_mean: Mean distance from a single other entry, over the same positions.
create or replace macro consensus_floor_of(among) as table
    with voters as (
        select
            pair_id,
            unnest(list_intersect(strata, ['all pairs', 'independent'])) as stratum
        from pair_strata
        qualify count(*) over (partition by family) >= 4
    ),

    left_out as materialized (
        select
            voters.stratum,
            votes.torsion,
            votes.family,
            votes.entry_id,
            circular_distance(any_value(votes.angle), circular_median(votes.other_angle)) as error,
            exact_mean(votes.distance) as pair_error
        from pair_differences as votes
        inner join voters on votes.pair_id = voters.pair_id
        where in_population(votes.ss, among)
        group by voters.stratum, votes.torsion, votes.family, votes.entry_id, votes.position
        having count(*) >= 4
    ),

    by_family as (
        select
            stratum,
            torsion,
            family,
            exact_mean(error) as mean
        from left_out
        group by all
    ),

    weighted as (
        select
            stratum,
            torsion,
            count(*) as proteins,
            exact_mean(mean) as family_mean
        from by_family
        group by all
    )

    select
        stratum,
        torsion,
        any_value(weighted.proteins) as proteins,
        count(distinct left_out.entry_id) as entries,
        count(*) as positions,
        exact_mean(left_out.error) as mean,
        median(left_out.error) as median,
        quantile_cont(left_out.error, 0.9) as p90,
        any_value(weighted.family_mean) as family_mean,
        exact_mean(left_out.pair_error) as pair_mean
    from left_out
    inner join weighted using (stratum, torsion)
    group by stratum, torsion
    order by stratum, torsion;
