-- The rows of run_correlations in which a run from first_run on takes part.
create or replace macro summarise_correlations(first_run) as table
    with worst as (
        select run_id, torsion, min_error from run_deciles
        where decile = 10
    ),

    wanted as materialized (
        select
            pair.run_id,
            pair.torsion,
            pair.other_run_id,
            pair.other_torsion,
            worst.min_error as cut,
            other_worst.min_error as other_cut
        from comparable_runs as pair
        inner join worst using (run_id, torsion)
        inner join worst as other_worst
            on pair.other_run_id = other_worst.run_id and pair.other_torsion = other_worst.torsion
        where
            pair.run_id >= first_run
            and (pair.run_id, pair.torsion) > (pair.other_run_id, pair.other_torsion)
    ),

    -- Each pair is joined once, and read in both directions below.
    joined as (
        select
            wanted.run_id,
            wanted.torsion,
            wanted.other_run_id,
            wanted.other_torsion,
            one.error,
            other.error as other_error,
            one.error >= wanted.cut as bad,
            other.error >= wanted.other_cut as other_bad
        from scored_residues as other
        inner join wanted
            on other.run_id = wanted.other_run_id and other.torsion = wanted.other_torsion
        inner join scored_residues as one
            on
                wanted.run_id = one.run_id
                and wanted.torsion = one.torsion
                and other.entry_id = one.entry_id
                and other.chain_id = one.chain_id
                and other.position = one.position
        where one.run_id >= first_run and one.test_core and other.test_core
    ),

    both_ways as (
        select
            unnest([run_id, other_run_id]) as run_a,
            unnest([torsion, other_torsion]) as torsion_a,
            unnest([other_run_id, run_id]) as run_b,
            unnest([other_torsion, torsion]) as torsion_b,
            count(*) as n,
            corr(error, other_error) as r,
            unnest([
                avg(if(bad, other_bad::integer, null)), avg(if(other_bad, bad::integer, null))
            ]) as overlap,
            unnest([avg(if(bad, other_error, null)), avg(if(other_bad, error, null))]) as on_worst,
            unnest([avg(if(bad, null, other_error)), avg(if(other_bad, null, error))]) as on_rest
        from joined
        group by run_id, torsion, other_run_id, other_torsion
    )

    -- Rounded, since the last digits depend on the order in which threads add up.
    select
        run_a as run_id,
        torsion_a as torsion,
        run_b as other_run_id,
        torsion_b as other_torsion,
        n,
        if(isfinite(r), round(r, 6), null) as r,
        overlap as decile_overlap,
        round(on_worst, 4) as other_mae_worst,
        round(on_rest, 4) as other_mae_rest
    from both_ways;
