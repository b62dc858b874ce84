"""The columns of each table that passes from one stage to another.

To a type checker each is a DataFrame. tests/test_frames.py holds the frames of a real run to these
declarations. A frame may carry further columns, but whoever receives it must not rely on them.
"""

from typing import TYPE_CHECKING, Annotated, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class Columns(NamedTuple):
    """Each field lists names, with spaces between them."""

    stored: str = ""  # A table or view of sql/, which declares its own columns.
    without: str = ""  # Those of its columns that the frame lacks.
    key: str = ""  # The frame's index, where that is more than row numbers.
    text: str = ""
    number: str = ""
    whole: str = ""
    flag: str = ""
    day: str = ""
    objects: str = ""

    @property
    def names(self) -> list[str]:
        """Those that are declared here, and not in sql/."""
        kinds = (self.text, self.number, self.whole, self.flag, self.day, self.objects)
        return " ".join(kinds).split()


# What the reader gives to the store, which then numbers the delivery.
RawSheets = Annotated["pd.DataFrame", Columns("raw_sheets", without="delivery_id")]
RawRecords = Annotated["pd.DataFrame", Columns("raw_records", without="delivery_id")]
RawSeries = Annotated["pd.DataFrame", Columns("raw_series", without="delivery_id")]
RawResults = Annotated["pd.DataFrame", Columns("raw_results", without="delivery_id")]

# What the checks give and take.
# `order` is the campaign's place from 0, and `release` a line of the decisions, or 0.
LaidOutRecords = Annotated["pd.DataFrame", Columns("derived.records", whole="order release")]
Decisions = Annotated["pd.DataFrame", Columns("decisions")]
Series = Annotated["pd.DataFrame", Columns("derived.series")]
Samples = Annotated["pd.DataFrame", Columns("derived.samples")]
CensoredValues = Annotated["pd.DataFrame", Columns("derived.qualified_values")]
Findings = Annotated["pd.DataFrame", Columns("derived.campaign_findings")]
Questions = Annotated["pd.DataFrame", Columns("derived.questions")]

# What the alerts give and take. `sample` and `series` are row numbers in those tables, and
# `qualifier` is a place in `QUALIFIERS`.
Results = Annotated[
    "pd.DataFrame", Columns(whole="sample series qualifier", number="value", flag="used")
]
AlertRows = Annotated["pd.DataFrame", Columns("derived.alerts")]
Unjudged = Annotated["pd.DataFrame", Columns("derived.unjudged")]
Warnings = Annotated["pd.DataFrame", Columns("derived.early_warnings")]
GroupTrends = Annotated["pd.DataFrame", Columns("derived.group_trends")]
GroupSeries = Annotated["pd.DataFrame", Columns("derived.group_series")]
NotedAlerts = Annotated["pd.DataFrame", Columns("derived.noted_alerts")]
RankedAlerts = Annotated[
    "pd.DataFrame", Columns("derived.noted_alerts", whole="tier", number="score")
]
# `was` is the site's last plain value before the alert changed.
ShownAlerts = Annotated[
    "pd.DataFrame", Columns("derived.noted_alerts", whole="tier", number="score was")
]
Standings = Annotated[
    "pd.DataFrame", Columns(key="site", text="level state", flag="needs_action relieved is_news")
]
# These are exceedances that no open alert shows. One `is_over` once a later sample has cleared it.
Passed = Annotated[
    "pd.DataFrame", Columns("derived.exceedances", text="site_id", flag="is_over retired")
]

# Sound samples, each with the ions of its point's freshest sample from an earlier campaign.
ANALYSIS = Columns(
    text="sample_id site campaign point",
    number="""ph temperature_c ec_us_cm ca_mg_l mg_mg_l na_mg_l k_mg_l hco3_mg_l co3_mg_l cl_mg_l
        so4_mg_l no3_mg_l f_mg_l br_mg_l alkalinity_mg_l_caco3 nox_mg_l_no3 ca_hardness_mg_l_caco3
        mg_hardness_mg_l_caco3""",
)
ClueSamples = Annotated["pd.DataFrame", Columns(
    text=f"{ANALYSIS.text} earlier_campaign",
    number=f"{ANALYSIS.number} earlier_cl_mg_l earlier_na_mg_l earlier_mg_mg_l earlier_so4_mg_l",
)]  # fmt: skip
# A row for each piece of evidence, by sample and then by clue.
CLUES = Columns(
    text="sample_id site campaign earlier_campaign clue rule measure qualifier", number="value"
)
Clues = Annotated["pd.DataFrame", CLUES]

# The regulator's table.
Compliance = Annotated["pd.DataFrame", Columns(
    text="""site site_group parameter limit_set unit side level fraction applies_to
        maximum_qualifier verdict""",
    whole="year results detects exceedances in_a_row cannot_tell held",
    number="limit minimum maximum mean",
)]  # fmt: skip
TabledSamples = Annotated["pd.DataFrame", Columns(
    "derived.samples", key="sample_id", text="site_group", day="day", objects="standards"
)]  # fmt: skip
MarkedCells = Annotated["pd.DataFrame", Columns(
    text="sample_id parameter part method unit", number="value", whole="qualifier mark",
    flag="is_computed used",
)]  # fmt: skip
LimitsHeldTo = Annotated[
    "pd.DataFrame", Columns(text="parameter part", flag="is_computed", objects="limit")
]

# The report. A well has its site's details, the figures of its latest sound sample, its standing
# and its irrigation advice. Where it has only held samples, it has no index, class or water type.
WELLS = Columns(
    key="site",
    text="""site_id site_name site_type site_group site_use crop campaign status last_campaign
        last_status iwqi_hazard_class ussl_class wilcox_class water_type level state standing
        advised_crop blend_site""",
    number="""latitude longitude x_m y_m ec_us_cm ca_mg_l mg_mg_l na_mg_l k_mg_l hco3_mg_l co3_mg_l
        so4_mg_l cl_mg_l no3_mg_l sar wilcox_na_pct iwqi_hazard index_change ccme yield_pct
        leaching_share blend_share blend_km blend_ec_us_cm risk_sar risk_cl risk_b risk_no3 risk_rsc
        risk_infiltration risk_sprinkler lost_ec_ds_m lost_na_meq_l lost_cl_meq_l lost_hco3_meq_l
        lost_sar""",
    whole="profile",
    flag="retired needs_action relieved is_news is_own_crop",
)
Wells = Annotated["pd.DataFrame", WELLS]
_CAMPAIGNS = Columns(
    key="campaign", day="dated_on",
    whole="sampled spot_read rated unrated flagged held severe high moderate low none",
)  # fmt: skip
SitesByCampaign = Annotated["pd.DataFrame", _CAMPAIGNS]
# The sites of each `Standing` are counted only in the campaigns that are charted.
StandingsByCampaign = Annotated["pd.DataFrame", _CAMPAIGNS._replace(
    whole=f"{_CAMPAIGNS.whole} health act acknowledged unjudged note clear untested"
)]  # fmt: skip
Outcomes = Annotated["pd.DataFrame", Columns(text="sample_id parameter", flag="is_health meets")]
# With an empty parameter, the standing is that of the site as a whole.
SiteStandings = Annotated["pd.DataFrame", Columns(text="site parameter standing")]
StandingCounts = Annotated[
    "pd.DataFrame", Columns(text="parameter campaign standing", whole="sites")
]
# A site's latest sample has the `age` 1.
History = Annotated["pd.DataFrame", Columns(
    "derived.samples", text="swapped_with", day="day", whole="age site_sample_count"
)]  # fmt: skip
# `holds` is the cell's text. Its number times `factor` plus `shift` is the value, unless that was
# `corrected`.
_SOURCES = Columns(
    text="sample_id parameter qualifier file cell holds unit_as_read reason decided_by",
    number="value factor shift", flag="corrected is_readable", day="decided_at",
)  # fmt: skip
Sources = Annotated["pd.DataFrame", _SOURCES]
# Unless it `is_known`, the parameter is a header. Only an unreadable cell is given `as_written`.
Analytes = Annotated["pd.DataFrame", _SOURCES._replace(
    text=f"{_SOURCES.text} part unit as_written", flag=f"{_SOURCES.flag} is_known"
)]  # fmt: skip
# `met_for` is a use whose limit for action the quantity soundly met, or else empty.
Tested = Annotated["pd.DataFrame", Columns(text="site parameter met_for")]
UnfitToDrink = Annotated["pd.DataFrame", Columns(text="site parameter")]
Undetected = Annotated["pd.DataFrame", Columns(text="site parameter")]
DoubtedResults = Annotated["pd.DataFrame", Columns(text="site site_id subject parameter reason")]
LimitTally = Annotated["pd.DataFrame", Columns(
    text="limit_set parameter side level concern checked use stated_unit fraction applies_to",
    number="limit stated_factor", whole="undetected cannot_tell part_meets meets exceeds",
    objects="first_day last_day",
)]  # fmt: skip
# One note stands for all that are `alike`.
ShownFindings = Annotated["pd.DataFrame", Columns("derived.findings", whole="alike")]
Resample = Annotated["pd.DataFrame", Columns("derived.out_resample")]

# What mail has told.
ToldEpisodes = Annotated["pd.DataFrame", Columns(
    text="site rule point part episode sample_id", day="earliest", number="value mark_times",
    whole="band", flag="confirmed",
)]  # fmt: skip
# The stored columns give each result as it is now, and are empty where it no longer exceeds.
Corrections = Annotated["pd.DataFrame", Columns(
    "mail_alerts", without="mail_id told_as mark_times", number="times told_value",
    text="told_unit told_level", flag="is_gone told_confirmed",
)]  # fmt: skip
# Each has the graver of its two levels. Since a long list is cut, `alike` counts those of its
# cause, `total` all, and `results` those that change a result.
Revisions = Annotated[
    "pd.DataFrame",
    Columns("derived.explained_revisions", text="level", whole="alike total results"),
]

# The studies, before the store numbers their run.
Predictions = Annotated["pd.DataFrame", Columns("study_predictions", without="run_id")]
FoldScores = Annotated["pd.DataFrame", Columns("study_scores", without="run_id position")]
PooledScores = Annotated["pd.DataFrame", Columns("study_scores", without="run_id position fold")]
ShapValues = Annotated["pd.DataFrame", Columns("study_shap", without="run_id")]
