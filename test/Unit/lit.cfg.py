# ruff: noqa: F821 (lit defines `config`)
import lit.formats

config.name = "tilec-unit"
config.test_format = lit.formats.GoogleTest(".", "")
config.test_source_root = config.test_exec_root = config.tile_unit_dir
