"""A small synthetic network of two groups. Nothing of the group Xanthe may reach North's people."""

from hydro_tasks.workspace.commands import Acknowledge, Correct, Signature
from hydro_tasks.workspace.deciding import decide
from tests.network import Network

SETTINGS = """\
# The valley's own settings.
[network]
name = "Valley"  # as on the letterhead
synthetic = true
[models]
scheduled = []
[service]
port = 0
settle_seconds = 0
"""
HEADER = (
    "Well,Group,Latitude,Longitude,Date,pH,EC (µS/cm),Ca (mg/L),Mg (mg/L),Na (mg/L),K (mg/L),"
    "HCO3 (mg/L),Cl (mg/L),SO4 (mg/L),NO3 (mg/L),Arsenic (µg/L),Said by\n"
)
SECRETS = ("zebulon", "quarry", "quar-ry", "xanthe", "87.6", "41.23")
SCHOOL, MARSH = "School@2024-05/2024-05-14", "Marsh@2024-05/2024-05-14"
ZEBULON = "Zebulon@2024-05/2024-05-14"
_PLACES = {
    "Orchard": "North,36.10,7.50",
    "School": "North,36.12,7.53",
    "Marsh": "North,36.15,7.51",
    "Zebulon": "Xanthe,41.234,7.60",
    "Quarry": "Xanthe,41.236,7.62",
}
_WATERS = {
    "Orchard": "7.9,520,60,12.2,{na},3.9,213,35.5,38.4,2,1",
    "School": "7.4,1210,112,29,{na},5.1,305,178,96,62,2",
    "Marsh": "7.2,2900,200,97.2,{na},7.8,305,532,490,12,3",
    "Zebulon": "7.3,1240,114,30,{na},5.3,290,170,92,87.6,4",
    "Quarry": "7.8,540,63,12.9,{na},3.7,222,37,40,3,31",
}
_SODIUM = {"Orchard": 27.6, "School": 98, "Marsh": 276, "Zebulon": 99, "Quarry": 29}


def campaign(day, wells=tuple(_PLACES), remark="nobody", **sodium):
    waters = {well: _WATERS[well].format(na=(_SODIUM | sodium)[well]) for well in wells}
    return HEADER + "".join(f"{w},{_PLACES[w]},{day},{own},{remark}\n" for w, own in waters.items())


def lay_out(root):
    """School's and Zebulon's sodium has slipped, and Marsh's ions do not balance."""
    network = Network(root, SETTINGS)
    network.load(
        old_csv=campaign("2023-02-14", ["Zebulon", "Quarry"]),
        autumn_csv=campaign("2023-11-14"),
        may_at_zebulon_and_others_csv=campaign(
            "2024-05-14", remark="Zebulon's keeper", School=980, Zebulon=990, Marsh=30
        ),
        zebulon_csv="no table here\n",
    )
    for command in (
        Acknowledge("School", "no3"),
        Correct("Orchard@2024-05/2024-05-14", "k", "4.1"),
        Acknowledge("Quarry"),
    ):
        decide(network.project, command, Signature("As at Zebulon and Quar-ry, in Xanthe", "Chief"))
    return network
