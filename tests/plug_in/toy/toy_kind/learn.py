from nnembed.core.model import Unit
from nnembed.core.problem import all_rows
from nnembed.learn.learned import Learned
from nnembed.learn.learning import Learning
from nnembed.learn.prediction import Predictor
from toy_kind import SumModel


class Counting(Learning):
    def learn(self, training, progress):
        table = self.spec.problem
        rows = all_rows(len(table.inputs))[table.values[:, 0]]
        unit = Unit("count", dict(zip(table.inputs, rows.sum(axis=0).tolist(), strict=True)), 10, "linear")
        return Learned(SumModel(table.inputs, (unit,), {"sum": "count"}, len(rows)))

    def mistakes(self, learned):
        return None


class SumPredictor(Predictor):
    def answers(self, model, readings, place):
        return [f"sum {score}" for (score,) in model.scores(readings).tolist()]
