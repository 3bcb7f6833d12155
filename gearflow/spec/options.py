"""Every option, declared once. Validation, `gearflow list`, the JSON Schema and docs/options.md all read this."""

from collections.abc import Mapping
from typing import Any

from gearflow.spec.kinds import Choice, Flag, Number, Split
from gearflow.spec.limits import MAX_RUNS
from gearflow.spec.option import Needs, Option, one_of, positive

STACK = ("stack",)
HIDDEN = ("stack", "gcnii", "egnn", "revgcn", "appnp", "plugin")
TRAINED = (*HIDDEN, "sgc")

SHARE = Number(0, 1)
RATE = Number(0, 1, open_high=True)
RATE_OR_NULL = Number(0, 1, open_high=True, also=(None,))
POSITIVE = Number(0, open_low=True)
WEIGHT = Number(0)
FEW = Number(1, 1000, whole=True)
MANY = Number(1, 10**6, whole=True)
MANY_OR_NULL = Number(1, 10**6, whole=True, also=(None,))
ONE_OR_TWO = Number(1, 2, whole=True)

GAT = one_of("backbone", "gat")
GEAR = one_of("skip", "gear")
CONTRAST = positive("contrast_weight")
SELF_TRAINED = positive("self_training")
USES_EDGES = Needs("backbone", lambda backbone: backbone != "linear", "`backbone` is not linear")
RECIPES = {
    "best": "The strongest settings that we know, so that no baseline is weak by accident",
    "authors": "The settings of the method's own paper or code",
    "geargnn-paper": "The common protocol of the GearGNN paper, with its 3/10/87 split",
}
BACKBONES = ("gcn", "gat", "sage", "linear", "set-pooling", "janossy")
PAIRNORMS = ("pairnorm", "pairnorm-si", "pairnorm-scs")

# The declarations read best as a table, one entry to a line or two.
# fmt: off
DATA = (
    Option("split", Split(), "auto",
           "Which labelled nodes train, validate and test. `auto` is the dataset's public split, else 60/20/20 "
           "within each class.", varies="sweep"),
    Option("missing", SHARE, 0.0, "The share of features to hide.", varies="sweep"),
    Option("missing_pattern", Choice(("entries", "nodes")), "entries",
           "Hide single entries, or all the features of some nodes.", TRAINED,
           Needs("missing", lambda share: 0 < share < 1, "`missing` is between 0 and 1"), varies="sweep"),
    Option("fill", Choice(("zero", "mean", "neighbour-mean", "propagation")), "zero",
           "What replaces hidden features, and the gaps in your own data.", TRAINED, positive("missing"),
           own_graph_default="mean"),
    Option("scaling", Choice(("auto", "none", "row", "standard")), "auto",
           "Divide each row by its sum, or standardise each column. `auto` leaves built-in graphs alone and "
           "standardises the unevenly scaled columns of your own.", TRAINED),
)

TRAINING = (
    Option("recipe", Choice(tuple(RECIPES)), "best",
           "Where the values come from that the spec leaves open.", varies="sweep", identity=False),
    Option("optimizer", Choice(("adam", "adamw", "rmsprop", "sgd")), "adam", "The optimiser.", TRAINED),
    Option("lr", POSITIVE, 0.01, "The learning rate.", TRAINED),
    Option("weight_decay", WEIGHT, 5e-4, "The L2 penalty on the parameters.", TRAINED),
    Option("weight_decay_on", Choice(("all", "first")), "all", "Penalise all layers, or only the first.", TRAINED),
    Option("epochs", MANY, 500, "The most epochs to train.", TRAINED),
    Option("patience", MANY_OR_NULL, 100,
           "Stop after this many epochs without a better validation score. `null` runs every epoch.", TRAINED),
    Option("select_by", Choice(("accuracy", "loss", "macro_f1", "roc_auc", "average_precision")), "accuracy",
           "The validation metric behind the best epoch, `patience`, `tune` and `predict`.", varies="sweep"),
    Option("class_weight", Choice(("none", "balanced")), "none",
           "`balanced` gives each class the same total weight in the loss.", TRAINED),
    Option("self_training", WEIGHT, 0.0,
           "The weight of a loss on all nodes, whose targets are the model's own sharpened predictions.", TRAINED),
    Option("self_training_steps", Number(0, 1000, whole=True), 10,
           "The steps for which those targets spread along the edges.", TRAINED, SELF_TRAINED),
)

RUNNING = (
    Option("device", Choice(("auto", "cpu", "cuda")), "auto", "Where to train. `auto` takes a GPU if there is one.",
           varies="never", identity=False),
    Option("threads", Number(1, 1024, whole=True, also=("auto",)), "auto",
           "A run's CPU threads. `auto` follows from its size and the machine.", varies="never", identity=False),
    Option("diagnostics", Flag(), False, "Measure rank, smoothness and influence in each layer of the best epoch.",
           varies="never", identity=False),
    Option("trials", Number(1, MAX_RUNS, whole=True), 20,
           "The runs that a search over ranges may spend on each cell and seed.", varies="never", identity=False),
)

SIZE = (
    Option("layers", Number(1, 10_000, whole=True), 2, "The depth, or the number of propagation steps."),
    Option("width", Number(1, 65_536, whole=True), 64, "The hidden size, over all heads.", HIDDEN),
    Option("dropout", RATE, 0.5, "The dropout rate.", HIDDEN),
)

LAYER = (
    Option("input_dropout", RATE_OR_NULL, None, "Dropout on the features. `null` is the same as `dropout`.", STACK),
    Option("inner_dropout", RATE_OR_NULL, None,
           "Dropout before each hidden layer but the first. `null` is the same as `dropout`.", STACK),
    Option("activation", Choice(("relu", "elu")), "relu", "The non-linearity.", STACK),
    Option("bias", Flag(), True, "Whether layers add a bias.", STACK),
    Option("init", Choice(("uniform", "glorot")), "uniform",
           "Initial weights: uniform in ±1/√(output width), or Glorot's.", STACK),
    Option("backbone", Choice(BACKBONES, plug_in=True, pyg=True), "gcn",
           "The graph layer. `linear` ignores the edges.", STACK),
    Option("aggregation", Choice(("sum", "mean", "symmetric", "max", "min")), "symmetric",
           "How neighbours are combined. `gcn` counts the node among them.", STACK,
           one_of("backbone", "gcn", "sage", "set-pooling"), {"sage": "mean", "set-pooling": "sum"}),
    Option("attention", Choice(("additive", "bilinear", "mlp")), "additive", "How an edge is scored.", STACK, GAT),
    Option("heads", FEW, 1, "Attention heads of a hidden layer. They must divide `width`.", STACK, GAT),
    Option("output_heads", FEW, 1, "Attention heads of the output layer, which are averaged.", STACK, GAT),
    Option("attention_dropout", RATE, 0.0, "Dropout on the attention weights.", STACK, GAT),
    Option("permutations", FEW, 1, "Sampled orders of a node's neighbours.", STACK, one_of("backbone", "janossy")),
    Option("mlp_layers", FEW, 1, "Linear maps inside each graph layer.", STACK),
    Option("pre_layers", Number(0, 1000, whole=True), 0, "Plain layers before the graph layers.", STACK),
    Option("post_layers", Number(0, 1000, whole=True), 0, "Plain layers after the graph layers.", STACK),
    Option("drop_edge", RATE, 0.0, "The share of edges dropped at each training step.", STACK, USES_EDGES),
    Option("drop_edge_undirected", Flag(), False, "Drop both directions of an edge together.", STACK,
           positive("drop_edge")),
    Option("neighbours", MANY_OR_NULL, None,
           "Neighbours sampled for each node at each training step. `null` takes all.", STACK, USES_EDGES),
)

DEPTH = (
    Option("norm", Choice(("none", "batch", "layer", *PAIRNORMS, "dgn", "contranorm"), plug_in=True), "none",
           "The normalisation after each hidden layer.", STACK),
    Option("norm_scale", WEIGHT, 1.0, "PairNorm's and ContraNorm's s, or DGN's λ.", STACK,
           one_of("norm", *PAIRNORMS, "dgn", "contranorm"), {"dgn": 0.01, "contranorm": 0.2}),
    Option("groups", FEW, 10, "DGN's soft clusters, or RevGCN's groups of channels, which must divide `width`.",
           ("stack", "revgcn"), one_of("norm", "dgn")),
    Option("skip", Choice(("none", "residual", "initial", "concat", "gate", "gear"), plug_in=True), "none",
           "The connection around each hidden layer. `gear` is GearGNN's.", STACK),
    Option("skip_span", ONE_OR_TWO, 1, "Layer l adds the output of layer l − span.", STACK,
           one_of("skip", "residual", "gear"), {"gear": 2}),
    Option("skip_every", ONE_OR_TWO, 1, "Put the skip on every layer, or on every second one, which needs a span of 2.",
           STACK, Needs("skip_span", lambda span: True, "`skip` is residual or gear"), {2: 2}),
    Option("decay", Number(0, open_low=True, also=("auto", None)), "auto",
           "GearGNN's λ: layer l is weighted by exp(−l/λ). `auto` is the graph's diameter, and `null` is no decay.",
           STACK, GEAR),
    Option("similarity", Flag(), True, "Weight each layer by its similarity to the first.", STACK, GEAR),
    Option("readout", Choice(("last", "cat", "max", "lstm")), "last",
           "Classify from the last layer, or from all of them (jumping knowledge).", STACK),
)

CONTRASTIVE = (
    Option("contrast_weight", WEIGHT, 0.0, "GearGNN's α, the weight of the contrastive loss.", STACK),
    Option("contrast_temperature", POSITIVE, 0.5, "τ in sigmoid(cos / τ).", STACK, CONTRAST),
    Option("contrast_centres", MANY, 10, "Centre nodes sampled per class.", STACK, CONTRAST),
    Option("contrast_from", Choice(("train", "all")), "train", "The nodes that centres come from.", STACK, CONTRAST),
    Option("contrast_neighbours", FEW, 5, "Neighbours sampled for each centre.", STACK, CONTRAST),
    Option("contrast_distance", Choice(("hamming", "jaccard")), "hamming",
           "The distance between neighbourhoods that weights a pair.", STACK, CONTRAST),
    Option("contrast_reduction", Choice(("mean", "sum")), "mean", "How the pairs are combined.", STACK, CONTRAST),
)

PARTICULAR = (
    Option("initial_weight", SHARE, 0.1, "The share of the first representation in each layer: GCNII's α, EGNN's β.",
           ("gcnii", "egnn")),
    Option("identity_strength", WEIGHT, 0.5, "GCNII's λ: layer l mixes in its weights by ln(λ/l + 1).", ("gcnii",)),
    Option("variant", Choice(("standard", "star")), "standard", "GCNII, or GCNII* with two matrices.", ("gcnii",)),
    Option("conv_weight_decay", WEIGHT, 0.01, "The L2 penalty on GCNII's graph layers.", ("gcnii",)),
    Option("output_dropout", RATE, 0.6, "Dropout before EGNN's classifier.", ("egnn",)),
    Option("energy_floor", SHARE, 0.2, "EGNN's c_min. It must be at least `initial_weight`.", ("egnn",)),
    Option("orthogonal_weight", WEIGHT, 20.0, "EGNN's γ, which holds weights near their start.", ("egnn",)),
    Option("shift", Number(), -10.0, "The initial b of EGNN's activation max(x, b).", ("egnn",)),
    Option("shift_weight_decay", WEIGHT, 1e-4, "The L2 penalty on that b.", ("egnn",)),
    Option("teleport", SHARE, 0.1, "The share of the starting values that each step restores.",
           ("appnp", "label-propagation")),
    Option("edge_dropout", RATE, 0.5, "Dropout on the edges at each of APPNP's steps.", ("appnp",)),
)
# fmt: on

GROUPS = {
    "Data": DATA,
    "Training": TRAINING,
    "Running": RUNNING,
    "Size": SIZE,
    "The parts of a layer": LAYER,
    "Norms, skips and readouts": DEPTH,
    "The contrastive loss": CONTRASTIVE,
    "Options of single models": PARTICULAR,
}
OPTIONS = {option.name: option for group in GROUPS.values() for option in group}
DATA_OPTIONS = tuple(option.name for option in DATA)

_NOT_IDENTITY = {option.name for option in OPTIONS.values() if not option.identity}


def identity(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a run's id is made of."""
    return {name: value for name, value in settings.items() if name not in _NOT_IDENTITY}
