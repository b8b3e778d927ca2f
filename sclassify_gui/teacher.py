"""A library's lessons for a job: from the cache where it has them, or else from a study."""

from dataclasses import replace

from sclassify_gui.evaluate.sample import QUICK_SAMPLE, learning_sample
from sclassify_gui.evidence.imported import Imported
from sclassify_gui.evidence.searched import Searched
from sclassify_gui.formats.cache import Cache
from sclassify_gui.formats.stored import load_calibration, load_curves, store_calibration, store_curves
from sclassify_gui.model.choices import Rule
from sclassify_gui.model.lessons import Lessons
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.proteins import Library
from sclassify_gui.model.settings import Limits, Settings
from sclassify_gui.study import Study


def topic(settings: Settings, rule: Rule) -> Settings:
    """What a lesson is cached under. It serves any limits."""
    return replace(settings, rule=rule, limits=Limits())


def sample_for(library: Library, rule: Rule) -> int:
    return learning_sample(library) if rule == "calibrated" else QUICK_SAMPLE


class Teacher:
    def __init__(
        self, library: Library, source: Searched | Imported, settings: Settings, store: Cache, monitor: Monitor
    ) -> None:
        self._library, self._source, self._store, self._monitor = library, source, store, monitor
        self._settings = topic(settings, settings.rule)

    def _study(self, rule: Rule) -> Study:
        return Study(self._library, self._source, self._settings, sample_for(self._library, rule), self._monitor)

    def recall(self, wanted: set[Rule]) -> Lessons:
        return Lessons(
            self._store.find(topic(self._settings, "average"), load_curves) if "average" in wanted else None,
            self._store.find(topic(self._settings, "calibrated"), load_calibration) if "calibrated" in wanted else None,
        )

    def complete(self, lessons: Lessons, wanted: set[Rule]) -> Lessons:
        (published, calibration), missing, method = lessons, wanted - lessons.rules, self._settings.method
        if "calibrated" in missing:  # first, because its sample includes the other's
            calibration = self._study("calibrated").calibration(method)
            self._store.keep(topic(self._settings, "calibrated"), store_calibration(calibration))
        if "average" in missing:
            published = self._study("average").published_curves(method)
            self._store.keep(topic(self._settings, "average"), store_curves(published))
        return Lessons(published, calibration)
