"""A network's run as a PyTorch script, which uses PyTorch's own layers, losses and optimizers."""

from pathlib import Path

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.export.data_code import (
    create_data_cell,
    format_data_names,
    format_preparation,
    format_title,
)
from descentlab.app.export.network_code import define_dropout, describe_agreement
from descentlab.app.export.script import Namespace, RunScript, format_array, indent_lines
from descentlab.app.export.text import CodeCell, format_literal, write_code
from descentlab.app.export.update_code import UpdateCode
from descentlab.app.messages.i18n import _
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.errors import NotInPyTorchError
from descentlab.core.descent.objectives.network.risk import NetworkRisk

# By key: each row's loss, from the outputs f and the targets y.
_LOSSES = {
    "squared": 'F.mse_loss(f[:, 0], y, reduction="none") / 2',
    "logistic": 'F.binary_cross_entropy_with_logits(f[:, 0], (y + 1) / 2, reduction="none")',
    "hinge": "F.relu(1 - y * f[:, 0])",
    "perceptron": "torch.clamp(-y * f[:, 0], min=0)",
    "absolute": 'F.l1_loss(f[:, 0], y, reduction="none")',
    "huber": 'F.huber_loss(f[:, 0], y, reduction="none", delta={delta})',
    "softmax": 'F.cross_entropy(f, y.long(), reduction="none")',
}
_OPTIMIZERS = {
    "plain": "SGD(parameters, {rate})",
    "momentum": "SGD(parameters, {rate}, momentum={momentum})",
    "nesterov": "SGD(parameters, {rate}, momentum={momentum}, nesterov={momentum} > 0)",
    "adagrad": "Adagrad(parameters, {rate}, eps={epsilon})",
    "rmsprop": "RMSprop(parameters, {rate}, alpha={alpha}, eps={epsilon})",
    "adam": "Adam(parameters, {rate}, betas=({beta1}, {beta2}), eps={epsilon})",
}
_IMPORTS = "import numpy as np\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn"


def check_torch_support(config: TrainingConfig) -> None:
    """Raise `NotInPyTorchError` unless `export_torch_code` can write a run with `config`."""
    for key, is_unsupported in {
        "model": not config.is_network,
        "loss": config.loss not in _LOSSES,
        "optimizer": config.optimizer not in _OPTIMIZERS,
        "line_search": config.uses_line_search,
        "proximal": config.is_proximal and config.penalty == "l1",
    }.items():
        if is_unsupported:
            raise NotInPyTorchError(key)


def export_torch_code(compared: ComparedRun, path: Path) -> None:
    """Write `compared` as a notebook if `path` ends in `.ipynb`, else as a script."""
    check_torch_support(compared.run.config)
    problem, script = compared.data_problem, _TorchScript(compared)
    agreement, check = describe_agreement(compared.run)
    result = [
        f"{format_data_names(problem)} = prepare_data(ROWS)",
        "model = create_model()",
        "losses = train(model, torch.tensor(X), torch.tensor(y))",
        check,
        'print("loss:", losses[-1])',
        "layers = [torch.column_stack([each.bias, each.weight]) for each in model[::2]]",
        'print("weights:", torch.cat([layer.ravel() for layer in layers]).tolist())',
    ]
    cells = [
        CodeCell(f"{format_title(compared)} {agreement}", _IMPORTS),
        CodeCell(_("Settings."), script.format_constants()),
        *script.cells,
        create_data_cell(problem),
        CodeCell(_("The result. Weights are listed bias first."), "\n".join(result)),
    ]
    write_code(path, cells)


class _TorchScript(RunScript):
    def __init__(self, compared: ComparedRun) -> None:
        super().__init__(compared.run, Namespace(), "")
        assert isinstance(compared.risk, NetworkRisk)
        self._risk, self._network = compared.risk, compared.risk.model
        self._has_dropout = bool(self._network.dropout and self._network.hidden_sizes)
        loss_parameters = "model, X, y, fraction=1.0" + ", masks=()" * self._has_dropout
        comment, preparation = format_preparation(compared.data_problem)
        self.cells = [
            self._create_cell(_("The network."), "create_model", "", self._format_model()),
            self._create_cell(_("The loss."), "compute_loss", loss_parameters, self._format_loss()),
            self._create_cell(_("The descent."), "train", "model, X, y", self._format_loop()),
            self._create_cell(comment, "prepare_data", "rows", preparation),
        ]

    def _create_cell(self, comment: str, name: str, parameters: str, body: list[str]) -> CodeCell:
        return CodeCell(comment, self._define_function(name, parameters, body)[1])

    def _format_model(self) -> list[str]:
        modules = []
        for units, width in self._network.layout.shapes:
            modules += [
                f"nn.Linear({width - 1}, {units}),",
                f"nn.{self._network.activation.torch_module}(),",
            ]
        return [
            "model = nn.Sequential(",
            *indent_lines(modules[:-1]),
            ").double()",
            format_array("w", self._run.path[0]),
            "for layer in model[::2]:  # Unit by unit, bias first.",
            "    start, w = np.split(w, [layer.bias.numel() + layer.weight.numel()])",
            "    start = torch.tensor(start).reshape(layer.out_features, -1)",
            "    layer.bias.data[:], layer.weight.data[:] = start[:, 0], start[:, 1:]",
            "return model",
        ]

    def _format_loss(self) -> list[str]:
        config, penalty = self._config, self._risk.penalty
        lines = ["f = model(X[:, 1:])"]
        if self._has_dropout:
            lines = [
                "f = X[:, 1:]",
                "for index, module in enumerate(model):",
                "    f = module(f)",
                "    if masks and index % 2:  # The app's masks, in place of nn.Dropout's.",
                "        f = f * torch.tensor(masks[index // 2])",
            ]
        values = _LOSSES[config.loss].format(delta=format_literal(config.huber_delta))
        lines.append(f"loss = ({values}).{config.reduction}()")
        if penalty:
            term = "layer.weight.abs().sum()" if penalty.l1 else "layer.weight.square().sum() / 2"
            strength = self._define("STRENGTH", config.penalty_strength)
            share = "" if config.is_mean else "fraction * "
            lines.append(f"loss = loss + {share}{strength} * sum({term} for layer in model[::2])")
        return [*lines, "return loss"]

    def _format_loop(self) -> list[str]:
        config = self._config
        names = {
            key: self._define(key.upper(), value) for key, value in config.optimizer_values.items()
        }
        setup = [
            "parameters, t = model.parameters(), 0",
            f"optimizer = torch.optim.{_OPTIMIZERS[config.optimizer].format(rate='RATE', **names)}",
        ]
        update = UpdateCode(config, self._call, self._define, loss="", gradient="")
        masks = ""
        if self._has_dropout:
            masks = f", {define_dropout(self._risk, self._call, self._define_helper)}(t, rows)"
        step = [
            "t += 1",
            *update.format_rate_change(),
            'optimizer.param_groups[0]["lr"] = float(rate)',
            "optimizer.zero_grad()",
            f"compute_loss(model, X[rows], y[rows], len(rows) / len(y){masks}).backward()",
            "optimizer.step()",
        ]
        if config.mode == "batch":
            setup.append("rows = np.arange(len(y))")
        else:
            step = self._format_batches(setup, step)
        loss = "compute_loss(model, X, y).item()"
        epoch = [*update.format_epoch_start(), *step, f"losses.append({loss})"]
        loop = ["for epoch in range(EPOCHS):", *indent_lines(epoch)]
        return [*setup, *update.format_rate_setup(), f"losses = [{loss}]", *loop, "return losses"]
