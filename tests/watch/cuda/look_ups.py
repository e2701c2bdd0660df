"""Usage: look_ups.py cudaTypedefs.h

Asks the driver for each function at each of its versions, and prints as JSON what it answers."""

import ctypes
import json
import re
import sys
from pathlib import Path


class Place(ctypes.Structure):
    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("start", ctypes.c_void_p),
    )


driver = ctypes.CDLL("libcuda.so.1")
dladdr = ctypes.CDLL(None).dladdr


def answer(name, version, flags):
    address, found, place = ctypes.c_void_p(), ctypes.c_int(-1), Place()
    status = driver.cuGetProcAddress_v2(
        name.encode(), ctypes.byref(address), version, ctypes.c_uint64(flags), ctypes.byref(found)
    )
    dladdr(address, ctypes.byref(place))
    symbol = (place.symbol or b"").decode()
    exported = ctypes.cast(driver[symbol], ctypes.c_void_p).value if symbol else None
    return {
        "status": [status, found.value, bool(address)],
        "symbol": symbol,
        "is_exported": address.value == exported,
        "file": str(Path(place.file.decode()).resolve()) if place.file else "",
    }


declared = re.findall(r"\*PFN_(cu[A-Za-z0-9]+)_v(\d+)", Path(sys.argv[1]).read_text())
asked = {
    (name, version, flags)
    for name, since in [*declared, ("cuNoSuchFunction", "12000")]
    for version in (int(since) - 1, int(since), 13000)
    for flags in (0, 1, 2)
}
print(json.dumps({" ".join(map(str, each)): answer(*each) for each in sorted(asked)}))
