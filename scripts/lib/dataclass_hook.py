"""A runtime hook that spares `dataclasses` a seventh of the launch, for hundreds of classes."""


def patch_dataclasses():
    import dataclasses
    import marshal
    import sys
    from pathlib import Path

    code_by_source = marshal.loads(Path(sys._MEIPASS, "dataclass_methods.marshal").read_bytes())
    original_dataclass = dataclasses.dataclass

    def exec_precompiled(source, *namespaces):
        """The key is the generated source itself, so other classes are compiled as usual."""
        exec(code_by_source.get(source, source), *namespaces)

    def dataclass(cls=None, /, **options):
        if cls is None:
            return lambda cls: dataclass(cls, **options)
        cls.__doc__ = cls.__doc__ or cls.__name__  # Otherwise it is formatted from the signature.
        return original_dataclass(cls, **options)

    dataclasses.exec, dataclasses.dataclass = exec_precompiled, dataclass


patch_dataclasses()
