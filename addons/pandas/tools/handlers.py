"""Write the C functions that clang calls for C++ handlers. Their names say what they take."""

import re

START = '#include "exceptions.h"\n__asm__(".globaltype __stack_pointer, i32");\n'
C_TYPES = {"v": "void", "i": "int", "j": "long long", "f": "float", "d": "double"}


def write_invoke(letters: str) -> str:
    """Calls a function for a handler. The letters are the types of its result and arguments."""
    result, *types = (C_TYPES[letter] for letter in letters)
    parameters = "".join(f", {kind} a{i}" for i, kind in enumerate(types))
    call = f"f({', '.join(f'a{i}' for i in range(len(types)))})"
    body = f"EXCEPTION_CATCH({result} r = {call}); return r;"
    body = f"EXCEPTION_CATCH({call});" if result == "void" else body
    pointer = f"{result} (*f)({', '.join(types) or 'void'})"
    return f"{result} invoke_{letters}({pointer}{parameters}) {{ {body} }}\n"


def write_match(number: str) -> str:
    """The number is that of the handler's types, and two more."""
    names = [f"t{i}" for i in range(int(number) - 2)]
    parameters = ", ".join(f"void *{name}" for name in names) or "void"
    body = f"return exception_match({len(names)}, (const void *[]){{{', '.join([*names, '0'])}}});"
    return f"void *__cxa_find_matching_catch_{number}({parameters}) {{ {body} }}\n"


def write_helpers(binaries: list[bytes]) -> str:
    """Those that the objects name."""
    helpers: set[str] = set()
    for binary in binaries:
        for letters, number in re.findall(rb"invoke_([vijfd]+)|_matching_catch_(\d+)", binary):
            helpers.add(write_invoke(letters.decode()) if letters else write_match(number.decode()))
    return START + "".join(sorted(helpers))
