-- One row per run, torsion and scored residue: the angle predictions, with their errors.
--   error: Absolute circular error in degrees.
--   test_core: Whether it is a helix or sheet residue of the test split, the paper's population.
--   torsion: phi or psi.
create or replace view scored_residues as
select
    * exclude (predicted_label),
    circular_distance(predicted, observed) as error,
    split = 'test' and label in ('H', 'E') as test_core
from predictions
where observed is not null;
