-- One row per source of β partners, over all entries: how many sheet residues have one, how far.
--   sheet_residues: Residues that the same source puts in a sheet.
--   sheet_partnered: The share of them that have a partner.
--   pairings: Pairs of residues.
--   other_chain: The share of pairings that join two chains.
--   median_separation: In residues, of pairings within a chain.
--   p90_separation: The 90th percentile of the same.
--   beyond_8: The share of those that are more than 8 residues apart.
--   beyond_64: The share that are more than 64 apart.
create or replace view partner_statistics as
with sheet as (
    select 'deposited' as source, entry_id, chain_id, position
    from residues
    where ss_deposited = 'E'
    union all
    select 'dssp' as source, entry_id, chain_id, position
    from residues
    where three_state(dssp) = 'E'
),

partnered as (
    select distinct source, entry_id, chain_id, position, true as has_partner
    from partners
),

coverage as (
    select source, count(*) as sheet_residues, count(has_partner) / count(*) as sheet_partnered
    from sheet
    left join partnered using (source, entry_id, chain_id, position)
    group by all
),

separations as (
    select
        source,
        case when chain_id = partner_chain_id then abs(partner_position - position) end as apart
    from partners
),

reach as (
    select
        source,
        count(*) // 2 as pairings,
        1 - count(apart) / count(*) as other_chain,
        quantile_cont(apart, 0.5) as median_separation,
        quantile_cont(apart, 0.9) as p90_separation,
        avg((apart > 8)::integer) as beyond_8,
        avg((apart > 64)::integer) as beyond_64
    from separations
    group by all
)

select *
from coverage
left join reach using (source)
order by source;
