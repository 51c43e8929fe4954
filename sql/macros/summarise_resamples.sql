-- The rows that run_resamples lacks once the runs from first_run on are stored. A run is
-- resampled on the residues that it shares with each footprint of its dataset, so that any two
-- runs have rows on the very same residues and draws, and a difference of rows is a paired one.
create or replace macro summarise_resamples(first_run) as table
    with footprints as (
        select dataset_id, torsion, footprint, min(run_id) as example
        from run_footprints
        group by all
    ),

    wanted as materialized (
        select run_footprints.run_id, dataset_id, torsion, footprints.footprint, footprints.example
        from run_footprints
        inner join footprints using (dataset_id, torsion)
        where
            greatest(run_footprints.run_id, footprints.example) >= first_run
            and (run_footprints.run_id, torsion, footprints.footprint) not in (
                select (done.run_id, done.torsion, done.footprint) from run_resamples as done
            )
    ),

    examples as (
        select distinct dataset_id, torsion, footprint, example as run_id
        from wanted
    ),

    -- The two sides are made apart, or the optimiser joins whole runs before it filters them.
    shared as materialized (
        select dataset_id, torsion, footprint, entry_id, chain_id, position, cluster
        from examples
        inner join scored_residues using (run_id, torsion)
        inner join dataset_members using (dataset_id, entry_id, chain_id)
        where test_core
    ),

    errors as materialized (
        select run_id, dataset_id, torsion, footprint, entry_id, chain_id, position, error
        from wanted
        inner join scored_residues using (run_id, torsion)
        where test_core
    ),

    by_cluster as materialized (
        select
            run_id,
            torsion,
            footprint,
            count(*) as n,
            exact_sum(error) as total,
            row_number() over (covered order by cluster) - 1 as place,
            count(*) over covered as clusters
        from errors
        inner join shared using (dataset_id, torsion, footprint, entry_id, chain_id, position)
        group by run_id, torsion, footprint, cluster
        window covered as (partition by run_id, torsion, footprint)
    ),

    draws as materialized (
        select
            sizes.clusters,
            resamples.resample,
            resample_draw(resamples.resample, sizes.place, sizes.clusters) as place
        from (select distinct clusters, place from by_cluster) as sizes
        cross join range(1000) as resamples (resample)
    ),

    resampled as (
        select run_id, torsion, footprint, resample, exact_sum(total) / sum(n) as mae
        from by_cluster
        inner join draws using (clusters, place)
        group by run_id, torsion, footprint, resample
    ),

    listed as (
        select run_id, torsion, footprint, list(mae order by resample) as resampled_mae
        from resampled
        group by all
    )

    select
        run_id,
        torsion,
        footprint,
        sum(by_cluster.n) as n,
        count(*) as clusters,
        exact_sum(by_cluster.total) / sum(by_cluster.n) as mae,
        any_value(listed.resampled_mae) as resampled_mae
    from by_cluster
    inner join listed using (run_id, torsion, footprint)
    group by run_id, torsion, footprint;
