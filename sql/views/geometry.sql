-- One row per observed residue, with its backbone's bond lengths and angles and its neighbours.
--   previous_aa: The residue before it in the sequence.
--   next_aa: The residue after it.
--   cis: Whether the peptide bond before it is cis: ω within 30° of zero.
--   c_n: Length of the peptide bond before it, in Å.
--   n_ca: N–CA length in Å.
--   ca_c: CA–C length in Å.
--   ca_cb: CA–CB length in Å.
--   c_o: C=O length in Å.
--   c_n_ca: C(i−1)–N–CA angle in degrees.
--   n_ca_c: N–CA–C angle, τ, in degrees.
--   n_ca_cb: N–CA–CB angle in degrees.
--   cb_ca_c: CB–CA–C angle in degrees.
--   ca_c_o: CA–C–O angle in degrees.
--   ca_c_n: CA–C–N(i+1) angle in degrees.
--   o_c_n: O–C–N(i+1) angle in degrees.
create or replace view geometry as
with distances as (
    select
        r.*,
        p.aa as previous_aa,
        f.aa as next_aa,
        bond_length(r.n_x - r.ca_x, r.n_y - r.ca_y, r.n_z - r.ca_z) as n_ca,
        bond_length(r.ca_x - r.c_x, r.ca_y - r.c_y, r.ca_z - r.c_z) as ca_c,
        bond_length(r.ca_x - r.cb_x, r.ca_y - r.cb_y, r.ca_z - r.cb_z) as ca_cb,
        bond_length(r.c_x - r.o_x, r.c_y - r.o_y, r.c_z - r.o_z) as c_o,
        bond_length(r.n_x - r.c_x, r.n_y - r.c_y, r.n_z - r.c_z) as n_to_c,
        bond_length(r.n_x - r.cb_x, r.n_y - r.cb_y, r.n_z - r.cb_z) as n_to_cb,
        bond_length(r.cb_x - r.c_x, r.cb_y - r.c_y, r.cb_z - r.c_z) as cb_to_c,
        bond_length(r.ca_x - r.o_x, r.ca_y - r.o_y, r.ca_z - r.o_z) as ca_to_o,
        bond_length(p.c_x - r.ca_x, p.c_y - r.ca_y, p.c_z - r.ca_z) as previous_c_to_ca,
        bond_length(r.ca_x - f.n_x, r.ca_y - f.n_y, r.ca_z - f.n_z) as ca_to_next_n,
        bond_length(r.o_x - f.n_x, r.o_y - f.n_y, r.o_z - f.n_z) as o_to_next_n,
        -- A torsion is defined only across a real bond.
        case
            when r.phi is not null then bond_length(p.c_x - r.n_x, p.c_y - r.n_y, p.c_z - r.n_z)
        end as c_n,
        case
            when r.psi is not null then bond_length(r.c_x - f.n_x, r.c_y - f.n_y, r.c_z - f.n_z)
        end as next_c_n
    from residues as r
    left join residues as p
        on
            r.entry_id = p.entry_id and r.chain_id = p.chain_id
            and r.segment = p.segment and r.position = p.position + 1
    left join residues as f
        on
            r.entry_id = f.entry_id and r.chain_id = f.chain_id
            and r.segment = f.segment and r.position = f.position - 1
    where r.observed
)

select
    entry_id, chain_id, position, auth_seq, icode,
    previous_aa, aa, next_aa,
    dssp, rsa, b_factor, has_altloc,
    phi, psi, omega, chi1, chi2,
    abs(omega) <= 30 as cis,
    c_n, n_ca, ca_c, ca_cb, c_o,
    bond_angle(c_n, n_ca, previous_c_to_ca) as c_n_ca,
    bond_angle(n_ca, ca_c, n_to_c) as n_ca_c,
    bond_angle(n_ca, ca_cb, n_to_cb) as n_ca_cb,
    bond_angle(ca_cb, ca_c, cb_to_c) as cb_ca_c,
    bond_angle(ca_c, c_o, ca_to_o) as ca_c_o,
    bond_angle(ca_c, next_c_n, ca_to_next_n) as ca_c_n,
    bond_angle(c_o, next_c_n, o_to_next_n) as o_c_n
from distances;
