-- One row per dataset and arm: whether its error says how well sequence predicts.
--   kind: constant; predictor, trained here on sequence alone; oracle, which is also given part of
--     the true structure; scored, which was trained elsewhere; fold; or control, a copy of base.
create or replace view arm_kinds as
with judged as (
    select
        *,
        json_extract_string(settings, 'per_class') = 'true'
        or json_extract_string(settings, 'input') in ('class', 'other')
        or json_extract_string(settings, 'partner') in ('type', 'present')
        or json_extract_string(settings, 'blur') is not null as reads_truth
    from runs
),

oracles as (
    select list(run_id) filter (where reads_truth) as run_ids
    from judged
),

-- An ensemble knows whatever its members know.
informed as (
    select
        judged.*,
        judged.reads_truth or list_has_any(judged.needs, oracles.run_ids) as is_oracle
    from judged
    cross join oracles
)

select
    dataset,
    arm,
    case
        when arm = 'constant' then 'constant'
        when bool_or(is_oracle) then 'oracle'
        when arm_name(arm) = 'partner-none' then 'control'
        when bool_or(run_id in (select folds.run_id from folds)) then 'fold'
        when bool_or(json_exists(settings, 'leaked')) then 'scored'
        else 'predictor'
    end as kind
from informed
inner join datasets using (dataset_id)
group by dataset, arm
order by dataset, min(run_id);
