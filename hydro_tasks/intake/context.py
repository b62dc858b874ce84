"""What the parts of the reader share while they read one delivery."""

from dataclasses import dataclass, field

from hydro_tasks.intake.glossary import Glossary
from hydro_tasks.intake.grids import Contents
from hydro_tasks.intake.numbers import Numbers
from hydro_tasks.records.delivery import Note
from hydro_tasks.records.errors import Refusal
from hydro_tasks.settings.reading import ReadingSettings

_FAULTS_SHOWN = 50


@dataclass
class Context:
    """Faults are gathered rather than raised, so that one refusal can list them all."""

    contents: Contents
    numbers: Numbers
    glossary: Glossary
    settings: ReadingSettings
    notes: list[Note]
    faults: list[str] = field(default_factory=list)

    def note(self, code: str, **arguments: object) -> None:
        if Note(code, arguments) not in self.notes:
            self.notes.append(Note(code, arguments))

    def fault(self, where: str, what: str) -> None:
        self.faults.append(f"{where}: {what}")

    def refuse_if_faulty(self) -> None:
        if more := len(self.faults[_FAULTS_SHOWN:]):
            raise Refusal([*self.faults[:_FAULTS_SHOWN], f"And {more:,} more faults."])
        if self.faults:
            raise Refusal(self.faults)


def listed(names: list[str], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    distinct = [name[:60] for name in dict.fromkeys(names)]
    more = f" (+{len(distinct) - most})" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more
