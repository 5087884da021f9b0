"""Writes pprof profiles as other producers do."""
import gzip


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def message(**fields):
    """Each is f1=NUMBER, f2=BYTES, or a list of those."""
    data = b""
    for name, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            tag = int(name[1:]) << 3
            data += (varint(tag) + varint(value) if isinstance(value, int)
                     else varint(tag | 2) + varint(len(value)) + value)
    return data


def profile(types, samples, start=0x1000, **more):
    """A type is "name/unit". A sample is "leaf;caller" and its values; "a+b" is a inlined in b."""
    strings, locations, functions = [""], [], []

    def number(table, item, first=1):
        if item not in table:
            table.append(item)
        return table.index(item) + first

    def string(text):
        return number(strings, text, 0)

    fields = {"f1": [message(f1=string(name), f2=string(unit))
                     for name, unit in (kind.split("/") for kind in types)],
              "f2": [message(f1=[number(locations, frame) for frame in stack.split(";")], f2=values)
                     for stack, *values in samples],
              "f3": message(f1=1, f2=start, f3=start + 0x1000, f5=string("/bin/app"))}
    fields["f4"] = [message(f1=index + 1, f2=1, f3=start + index, f4=[
        message(f1=number(functions, name), f2=7) for name in frame.split("+")])
        for index, frame in enumerate(locations)]
    fields["f5"] = [message(f1=index + 1, f2=string(name), f3=string(name), f4=string("app.c"))
                    for index, name in enumerate(functions)]
    return message(**{**fields, "f6": [text.encode() for text in strings], **more})


def write(path, data):
    with open(path, "wb") as file:
        file.write(gzip.compress(data) if path.endswith(".gz") else data)
