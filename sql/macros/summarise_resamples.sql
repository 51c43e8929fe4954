-- The rows that run_resamples lacks once the runs from first_run on are stored. A run is
-- resampled on the residues that it shares with each footprint of its dataset, so that any two
-- runs have rows on the very same residues and draws, and a difference of rows is a paired one.
create or replace macro summarise_resamples(first_run) as table
with footprints as (
    select dataset_id, torsion, footprint, max(run_id) as example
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

by_cluster as materialized (
    select
        wanted.run_id,
        wanted.torsion,
        wanted.footprint,
        count(*) as n,
        exact_sum(scored.error) as total,
        row_number() over (sample order by members.cluster) - 1 as place,
        count(*) over sample as clusters
    from wanted
    inner join scored_residues as scored
        on wanted.run_id = scored.run_id and wanted.torsion = scored.torsion
    inner join predictions as shared
        on
            wanted.example = shared.run_id
            and scored.torsion = shared.torsion
            and scored.entry_id = shared.entry_id
            and scored.chain_id = shared.chain_id
            and scored.position = shared.position
    inner join dataset_members as members
        on
            wanted.dataset_id = members.dataset_id
            and scored.entry_id = members.entry_id
            and scored.chain_id = members.chain_id
    where scored.test_core
    group by wanted.run_id, wanted.torsion, wanted.footprint, members.cluster
    window sample as (partition by wanted.run_id, wanted.torsion, wanted.footprint)
),

draws as (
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
