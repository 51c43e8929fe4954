"""The page's sections on the experiments of Harkiolakis 2026."""

from dihedb.reports import study_figures
from dihedb.reports.blocks import IN_DATASET, Plot, Section, Table

_BASE = ("constant", "base")

ARCHITECTURE = Section(
    "Does a better model help?",
    "The base model is small: it adds up what each residue type within eight places says of an "
    "angle, twice over. These arms give it more weights or more reach, but no new information. "
    "Changes are from base on the same seeds, so that a gain is negative.",
    (
        Table(
            "The model beside its controls (the paper's Table 1)",
            "With the range over seeds in brackets.",
            "baselines",
            keys="arm",
            columns="weight_count",
            by_torsion="mae, mae_min, mae_max",
            controls=("constant",),
        ),
        Table(
            "Mixing heads (the paper's Table 2)",
            "The base model writes an angle as 36 bits that never mix. A head mixes them.",
            "mixing_heads",
            keys="arm",
            by_torsion="mae, within_30, helix_mae, sheet_mae, vs_base",
            controls=("base", "head"),
        ),
        Plot(
            "Recurrence (the paper's Figure 3)",
            "Each pass through the same weights reaches further along the chain, at the same size.",
            "recurrence",
            study_figures.recurrence_panels,
            (
                "select arm, passes, reach, head, mae, p90\nfrom recurrence\n"
                f"where {IN_DATASET} and torsion = 'psi'",
            ),
            controls=("base", "head"),
        ),
        Table(
            "Recurrence in numbers (the paper's Table 3)",
            "Reach is how many residues to either side can bear on a prediction.",
            "recurrence",
            keys="arm",
            columns="reach",
            by_torsion="mae, within_10, p90, vs_base",
            controls=("base", "head"),
        ),
        Table(
            "The head, recurrence and both (the paper's Table 4)",
            "Seed by seed, since ranges can overlap where the matched differences do not.",
            "combined_interventions",
            keys="arm",
            by_torsion="seed_maes, vs_base",
            controls=("base", "head"),
        ),
        Table(
            "Further attempts",
            "The paper's “What Does Not Help”. other-torsion is an oracle.",
            "what_does_not_help",
            keys="arm",
            by_torsion="mae, mae_min, mae_max, vs_base",
            controls=_BASE,
        ),
        Table(
            "More or less data, depth, width and radius",
            "One setting of base at a time.",
            "sweeps",
            keys="arm",
            columns="weight_count",
            by_torsion="mae, vs_base",
            controls=_BASE,
        ),
    ),
)

CLASSES = Section(
    "Does knowing the class help?",
    "Helix and sheet lie far apart in ψ, so much of the error may be not knowing which of them a "
    "residue is in. These arms are told the true class, a spoiled one, or one predicted from "
    "sequence. Only the last could be had for a new protein.",
    (
        Table(
            "The true class (the paper's Table 5)",
            "All but base are oracles.",
            "class_conditioning",
            keys="arm",
            by_torsion="mae, helix_mae, sheet_mae, vs_base",
            controls=_BASE,
        ),
        Table(
            "One angle for each class",
            "What the class alone is worth, with no model. Core is helix and sheet together. A "
            "commonest φ of sheet far from −120° suggests labels that are out of register.",
            "class_constants",
            keys="population",
            columns="share",
            by_torsion="modal_angle, angle, mae",
        ),
        Plot(
            "How wrong may the class be?",
            "Below zero, a class with so many errors is still better than none.",
            "corruption",
            study_figures.corruption_panels,
            (
                "select arm, torsion, corruption, corrupt_at, vs_base\nfrom corruption_sweep\n"
                f"where {IN_DATASET}",
            ),
            controls=("class-input",),
        ),
        Plot(
            "The predicted class (the paper's Figure 4)",
            "How well the same architecture predicts the class, and what its answer is then worth.",
            "classes",
            study_figures.class_panels,
            (
                "select arm, helix_recall, sheet_recall, coil_recall\nfrom class_prediction\n"
                f"where {IN_DATASET} and arm_name(arm) in ('class', 'class-balanced')",
                f"select arm, vs_base\nfrom arm_scores\nwhere {IN_DATASET} and torsion = 'psi'\n"
                "    and arm_name(arm) in (\n"
                "        'class-input', 'predicted-class', 'predicted-class-balanced'\n    )",
            ),
        ),
        Table(
            "Class prediction (the paper's Table 6)",
            "On all test residues. Q3 is the share that is right; balanced is the mean recall.",
            "class_prediction",
            keys="arm",
            columns="q3, balanced_accuracy, helix_recall, sheet_recall, coil_recall",
        ),
        Table(
            "Angles from the predicted class (the paper's Table 7)",
            "Seed by seed, beside the true class.",
            "predicted_classes",
            keys="arm, seed",
            by_torsion="mae, vs_base",
            tail="order by arm, seed",
            controls=("class-input",),
        ),
    ),
)

PARTNERS = Section(
    "Does knowing the β partner help?",
    "A residue in a strand is bonded to one in another strand, often far along the chain, where no "
    "window sees it. These arms are told of that partner, or try to find it.",
    (
        Table(
            "The true partner (the paper's Table 8)",
            "partner-none is a control, and must equal base. Having a partner betrays the class.",
            "partner_oracle",
            keys="arm",
            by_torsion="mae, helix_mae, sheet_mae, vs_base",
            controls=_BASE,
        ),
        Table(
            "How far away partners are",
            "In residues along the chain.",
            "partner_separation",
            keys="partnered",
            columns="sheet_partnered, median_separation, p90_separation, beyond_8, beyond_64",
        ),
        Table(
            "Finding the partner from sequence",
            "A matcher reads both residues' windows; separation is a baseline that knows only how "
            "far apart partners tend to be; a mixture gives the matcher some weight beside it.",
            "partner_recovery",
            keys="arm, method, identity_weight",
            columns="n, top_1",
        ),
    ),
)
