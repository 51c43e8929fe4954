-- One row per dataset, arm, torsion and statistic: the error on helix and sheet residues of the
-- test split, beside how well two experiments agree (the paper's Table 11).
--   statistic: mean, median or p90.
--   floor: That statistic of the difference between two structures, in degrees; NULL without pairs.
--   model: That statistic of the arm's error in degrees, as a mean over seeds.
--   constant: The same for the best constant; NULL without a training split.
--   ratio: model ÷ floor.
--   captured: The share of the way from the constant down to the floor that the arm goes.
--   stratum: The pairs behind the floor: independent, or all pairs if under ten proteins are that.
create or replace view floor_gap as
with models as (
    select
        dataset,
        arm,
        torsion,
        leaked_chains,
        first_run_id,
        unnest(['mean', 'median', 'p90']) as statistic,
        unnest([mae, median, p90]) as model
    from arm_scores
),

floors as (
    select
        torsion,
        stratum,
        unnest(['mean', 'median', 'p90']) as statistic,
        unnest([mean, median, p90]) as floor
    from headline_floor
),

placed as (
    select
        *,
        max(if(arm = 'constant', model, null))
            over (partition by dataset, torsion, statistic) as constant
    from models
    left join floors using (torsion, statistic)
)

select
    dataset,
    arm,
    torsion,
    statistic,
    floor,
    model,
    constant,
    model / nullif(floor, 0) as ratio,
    if(constant > floor, (constant - model) / (constant - floor), null) as captured,
    stratum,
    leaked_chains
from placed
order by dataset, torsion, first_run_id, statistic;
