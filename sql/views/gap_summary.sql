-- One row per dataset, headline arm and torsion: the mean error on helix and sheet residues of the
-- test split, and how far that is from the floor. It is what `dihedb report` prints.
--   floor: Mean difference between two crystal structures in degrees; NULL without pairs.
--   coverage: Residues scored, as a share of the most that any arm of the dataset is scored on.
create or replace view gap_summary as
with covered as (
    select
        dataset,
        arm,
        torsion,
        seeds,
        n,
        n / max(n) over (partition by dataset, torsion) as coverage,
        mae
    from arm_scores
)

select
    dataset,
    arm,
    kind,
    best,
    torsion,
    mae,
    floor,
    ratio,
    captured,
    stratum,
    seeds,
    n,
    coverage,
    leaked_chains
from floor_gap
inner join headline_arms using (dataset, arm)
inner join covered using (dataset, arm, torsion)
where statistic = 'mean'
order by dataset, place, torsion;
