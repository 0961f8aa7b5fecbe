"""What `help()` shows of a call's arguments."""

import inspect


def hide_annotations(public: object) -> None:
    """From a function's signature, or from those of a class's methods.

    `help()` spells out every alias, and NumPy's take hundreds of characters each. Type checkers
    and `typing.get_type_hints` still see them.
    """
    members = vars(public).values() if inspect.isclass(public) else [public]
    for function in filter(inspect.isfunction, members):
        bare = [
            parameter.replace(annotation=parameter.empty)
            for parameter in inspect.signature(function).parameters.values()
        ]
        vars(function)["__signature__"] = inspect.Signature(bare)
