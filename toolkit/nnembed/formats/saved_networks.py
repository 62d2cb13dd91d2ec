"""Recognizes the files in which other tools save a network, and explains how to convert each to ONNX."""

from pathlib import Path

from nnembed.core.errors import InputError

_TF2ONNX = "Install tensorflow and tf2onnx, and run: python -m tf2onnx.convert"
_LITE = ("a TensorFlow Lite model", f"{_TF2ONNX} --tflite FILE --output network.onnx")
_SAVED_MODEL = ("a TensorFlow SavedModel", f"{_TF2ONNX} --saved-model FOLDER --output network.onnx")
_KERAS = (  # Keras's own ONNX export turns a Normalization layer's means into inputs.
    "a Keras model",
    f'In Python, run: keras.models.load_model(FILE).export("saved")\n{_TF2ONNX} --saved-model saved '
    "--output network.onnx",
)
_PYTORCH = (
    "a PyTorch file",
    "Install onnxscript. Then, where the model is defined and loaded, run: "
    'torch.onnx.export(model.eval(), (rows[:1],), "network.onnx")',
)
_PICKLE = (
    "a pickle, which nnembed never loads",
    "If it holds a scikit-learn estimator, load it yourself for nnembed.from_sklearn(estimator, rows). Or "
    "install skl2onnx and run: "
    'onnx.save(skl2onnx.to_onnx(estimator, rows[:1].astype("float32")), "network.onnx")',
)
_BY_SUFFIX = {
    **dict.fromkeys((".tflite", ".lite"), _LITE),
    **dict.fromkeys((".keras", ".h5", ".hdf5"), _KERAS),
    **dict.fromkeys((".pt", ".pth", ".pt2", ".ckpt", ".safetensors"), _PYTORCH),
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".sav"), _PICKLE),
}


def refuse_saved_network(path: Path) -> None:
    """Raises InputError, with the commands that convert it, if the path is another tool's saved network.

    Only the name decides, and the file is never opened. Any other path, an ONNX file included, passes.
    """
    if path.suffix.lower() == ".nir" and path.is_file():
        raise InputError(
            "is a NIR graph. Make a model of it first: nnembed import FILE.nir ROWS -o model.json", path
        )
    if (path.name == "saved_model.pb" and path.is_file()) or (path / "saved_model.pb").is_file():
        what, remedy = _SAVED_MODEL
    elif path.suffix.lower() in _BY_SUFFIX and path.is_file():
        what, remedy = _BY_SUFFIX[path.suffix.lower()]
    else:
        return
    raise InputError(
        f"looks like {what}. nnembed imports networks from ONNX files. {remedy}\n"
        "Then run: nnembed import network.onnx ROWS -o model.json",
        path,
    )
