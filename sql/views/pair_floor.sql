-- One row per pair: how far its two chains are apart.
--   positions: Aligned positions at which both chains have φ or both have ψ.
--   phi_core: Mean φ distance in degrees over helix and sheet, by either chain's class in turn.
--   psi_core: The same for ψ.
--   phi_all: Mean φ distance in degrees over all residues.
--   psi_all: The same for ψ.
create or replace view pair_floor as
with means as (
    select
        pair_id,
        count(distinct position) filter (where entry_id < other_entry) as positions,
        exact_mean(if(torsion = 'phi' and in_core, distance, null)) as phi_core,
        exact_mean(if(torsion = 'psi' and in_core, distance, null)) as psi_core,
        exact_mean(if(torsion = 'phi', distance, null)) as phi_all,
        exact_mean(if(torsion = 'psi', distance, null)) as psi_all
    from (select *, in_population(ss, 'core') as in_core from pair_differences) as classed
    group by pair_id
)

select *
from chain_pairs
inner join means using (pair_id);
