import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import write

from perfrepro.profiling.elf import Elf
from perfrepro.profiling.native import Library
from perfrepro.profiling.symbols import names_of

NAMES = {
    "plain.constprop.0": "plain",
    "_ZN4mill5Stone5grindEi": "mill::Stone::grind",
    "_ZN4mill12_GLOBAL__N_14siftIdLb1EEEvPT_.cold": "mill::sift",
    "_ZNK4mill5StoneclEv": "mill::Stone::operator()",
    "_ZN4millltERKNS_5StoneES2_": "mill::operator<",
    "_ZZN4mill4turnEvENKUliE_clEi": "mill::turn",
    "_ZN4pool3runIZN4mill4turnEvEUliE_EEvT_": "mill::turn",
    "_ZN4mill4sift17h0123456789abcdefE": "mill::sift",
    "__pyx_fuse_0__pyx_f_4mill_6_stone_fine_sift": "fine_sift",
    "__pyx_f_4mill_6_stone_5Wheel_turn": "Wheel.turn",
    "__pyx_pw_4mill_6_stone_3get_flour": "get_flour",
    "__pyx_pf_4mill_6_stone_5Wheel_12turn_over": "Wheel.turn_over",
    "__Pyx_PyObject_Call": None,
}


def test_a_symbol_gets_the_name_that_its_source_has():
    file = "/mill/_stone.cpython-312-x86_64-linux-gnu.so"
    found = names_of([(file, symbol) for symbol in NAMES])
    assert {symbol: name for (_, symbol), name in found.items()} == NAMES


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    source = write(tmp_path_factory.mktemp("elf") / "a.c", "int twice(int n) { return 2 * n; }")
    subprocess.run(["cc", "-shared", "-nostdlib", source, "-o", f"{source}.so"], check=True)
    return source.with_suffix(".c.so").read_bytes()


def reader(data):
    return lambda size, offset: bytes(data[offset : offset + size])


def test_an_address_past_a_symbols_end_has_no_name(content):
    elf = Elf(reader(content))
    start = elf.exported("twice")
    assert [elf.symbol(start + n) for n in (-1, 0, 3, 500)] == [None, "twice", "twice", None]


@given(st.data())
def test_a_damaged_library_only_loses_names(content, data):
    start, damaged = Elf(reader(content)).exported("twice"), bytearray(content)
    places = [place for place, byte in enumerate(content) if byte and place > 400]
    for place in data.draw(st.lists(st.sampled_from(places), max_size=30)):
        damaged[place] = data.draw(st.integers(0, 255))
    assert Library("a.so", Elf(reader(damaged))).look_up(start + 4)[0].file == "a.so"
