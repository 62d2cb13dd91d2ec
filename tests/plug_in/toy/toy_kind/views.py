from nnembed.views.capabilities import Explainer, Explanation, Reporter
from nnembed.views.lab.course import Course
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.lab.kind_lesson import KindLesson


class SumReporter(Reporter):
    def text(self, outcome):
        return f"Counted {outcome.model.true_rows} true rows: {outcome.model.units[0].weights}"


class SumExplanation(Explanation):
    def text(self):
        return f"Each weight counts among {self.trained.model.true_rows} true rows."

    def facts(self):
        return {"true_rows": self.trained.model.true_rows}


class SumExplainer(Explainer):
    def explain(self, outcome):
        return SumExplanation(outcome)


class SumCourse(Course):
    def section(self):
        lines = [
            GridLine([GridCell(name), asked(str(weight), f"count-{name}", f"The count of {name}")])
            for name, weight in self.trained.model.units[0].weights.items()
        ]
        return KindLesson(
            lead="counts.",
            words="Each weight is the number of true rows in which its input is 1.",
            formulas="",
            pictures=(),
            grid_title="The counts",
            grid=NumberGrid([GridCell("input"), GridCell("count")], lines),
        )
