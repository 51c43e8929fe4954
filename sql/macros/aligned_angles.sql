-- One row per pair and aligned position at which both chains have the same residue type. If
-- ungapped is true, pairs and positions are those of the best ungapped alignment.
--   position_a: The position in chain a, from 1.
--   position_b: The position in chain b.
--   phi_a: φ in chain a, in degrees.
--   phi_b: φ in chain b, in degrees.
--   psi_a: ψ in chain a, in degrees.
--   psi_b: ψ in chain b, in degrees.
--   ss_a: The class in chain a: H, E or C.
--   ss_b: The class in chain b.
--   rsa_a: Relative accessibility in chain a.
--   rsa_b: Relative accessibility in chain b.
--   b_factor_a: Backbone B factor in chain a, in Å².
--   b_factor_b: Backbone B factor in chain b, in Å².
create or replace macro aligned_angles(ungapped) as table
    with runs as (
        select
            pairs.* exclude (blocks),
            unnest(pairs.blocks) as run
        from pairs
        where not ungapped
        union all
        select
            pairs.* exclude (blocks),
            [1, 1 + pairs.ungapped_shift, chains.length] as run
        from pairs
        inner join chains on pairs.entry_a = chains.entry_id and pairs.chain_a = chains.chain_id
        where ungapped and pairs.ungapped_shift is not null
    ),

    steps as (
        select
            * exclude (run),
            run[2] - run[1] as shift,
            unnest(range(run[1], run[1] + run[3]))::integer as position_a
        from runs
    )

    select
        steps.pair_id,
        steps.family,
        steps.entry_a,
        steps.chain_a,
        steps.position_a,
        steps.entry_b,
        steps.chain_b,
        b.position as position_b,
        a.aa,
        a.phi as phi_a,
        b.phi as phi_b,
        a.psi as psi_a,
        b.psi as psi_b,
        a.ss as ss_a,
        b.ss as ss_b,
        a.rsa as rsa_a,
        b.rsa as rsa_b,
        a.b_factor as b_factor_a,
        b.b_factor as b_factor_b
    from steps
    inner join backbone as a
        on
            steps.entry_a = a.entry_id
            and steps.chain_a = a.chain_id
            and steps.position_a = a.position
    inner join backbone as b
        on
            steps.entry_b = b.entry_id
            and steps.chain_b = b.chain_id
            and steps.position_a + steps.shift = b.position
    -- Written as one test on the joined row, lest the planner join the two backbones on aa first.
    where ascii(a.aa) - ascii(b.aa) = 0 and a.aa != 'X';
