-- One row per dataset and arm worth a newcomer's first look: the constant, the standard
-- predictors, the best one, and whatever was trained elsewhere. No oracle is among them.
--   best: Whether it is the predictor with the least mean error on the validation split, among
--     those with the most torsions. The test split has no say.
--   place: Where the arm stands in tables.
create or replace view headline_arms as
with ranked as (
    select
        dataset,
        arm,
        kind,
        min(first_run_id) as place,
        kind = 'predictor' and row_number() over (
            partition by dataset, kind
            order by count(*) desc, avg(validation_mae) asc nulls last, place asc
        ) = 1 as best
    from arm_scores
    inner join arm_kinds using (dataset, arm)
    group by dataset, arm, kind
)

select dataset, arm, kind, best, place
from ranked
where
    best
    or kind in ('constant', 'scored')
    or arm in ('base', 'head', 'sequence', 'esm', 'esm-small')
order by dataset, place;
