-- One row per torsion and population of a dataset's training split: the single angle with the
-- least mean error, to 1°, and the centre of the fullest 5° bin. A population without residues
-- takes the best angle for all residues.
create or replace macro best_constants(of_dataset) as table
with angles as (
    select
        coalesce(label, '?') as label,
        unnest(['phi', 'psi']) as torsion,
        unnest([phi, psi]) as observed
    from dataset_residues
    where dataset_id = of_dataset and split = 'train'
),

histogram as (
    select label, torsion, bin_centre(angle_bin(observed, 1), 1) as centre, count(*) as n
    from angles
    where observed is not null
    group by all
),

class_losses as (
    select
        histogram.label,
        histogram.torsion,
        candidates.angle,
        sum(histogram.n * circular_distance(histogram.centre, candidates.angle)) as loss
    from histogram
    cross join (select bin_centre(unnest(range(360)), 1) as angle) as candidates
    group by all
),

losses as (
    select
        groups.population,
        class_losses.torsion,
        class_losses.angle,
        sum(class_losses.loss) filter (where list_contains(groups.labels, class_losses.label)) as loss,
        sum(class_losses.loss) as overall_loss
    from class_losses
    cross join (select population, list(label) as labels from populations group by all) as groups
    group by all
),

coarse as (
    select population, torsion, bin_centre(angle_bin(centre, 5), 5) as bin, sum(n) as n
    from histogram
    inner join populations using (label)
    group by all
),

modes as (
    select population, torsion, first(bin order by n desc, bin asc) as modal_angle
    from coarse
    group by all
)

select
    population,
    torsion,
    first(losses.angle order by losses.loss, losses.overall_loss, losses.angle)::double as angle,
    any_value(modes.modal_angle)::double as modal_angle
from losses
left join modes using (population, torsion)
group by all;
