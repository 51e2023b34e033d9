"""Generated npm packages and a generated cargo workspace."""

import base64
import hashlib
import io
import json
import random
import tarfile
from collections.abc import Mapping
from pathlib import Path

PACKAGES = 60
FILES_PER_PACKAGE = 15
CRATES = 8
FUNCTIONS_PER_CRATE = 60
VERSION = "1.0.0"


def script(generator: random.Random) -> bytes:
    """Most files have 1 to 5 kB, and a few have much more."""
    line_count = 1 + int(generator.lognormvariate(4, 1))
    names = (generator.getrandbits(24) for _ in range(line_count))
    return "".join(f"exports.step{name:x} = (value) => value + {name % 100};\n" for name in names).encode()


def tarball(name: str) -> bytes:
    generator = random.Random(name)
    files = {f"lib/{number % 3}/{number}.js": script(generator) for number in range(FILES_PER_PACKAGE - 1)}
    files["package.json"] = json.dumps({"name": name, "version": VERSION}).encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def make_packages() -> dict[str, bytes]:
    return {f"made-up-{number}": tarball(f"made-up-{number}") for number in range(PACKAGES)}


def registry_path(name: str) -> str:
    return f"/{name}/-/{name}-{VERSION}.tgz"


def write_npm_project(folder: Path, packages: Mapping[str, bytes], registry: str) -> None:
    project = {"name": "project", "version": VERSION, "dependencies": dict.fromkeys(packages, VERSION)}
    locked: dict[str, object] = {"": project}
    for name, content in packages.items():
        digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
        url = registry + registry_path(name)
        locked[f"node_modules/{name}"] = {"version": VERSION, "resolved": url, "integrity": f"sha512-{digest}"}
    (folder / "package.json").write_text(json.dumps(project))
    (folder / "package-lock.json").write_text(json.dumps({"name": "project", "lockfileVersion": 3, "packages": locked}))


def write_crate(folder: Path, file: str, code: str, dependencies: list[str]) -> None:
    (folder / "src").mkdir(parents=True)
    (folder / "src" / file).write_text(code)
    lines = ["[package]", f'name = "{folder.name}"', f'version = "{VERSION}"', 'edition = "2021"', "[dependencies]"]
    lines += [f'{name} = {{ path = "../{name}" }}' for name in dependencies]
    (folder / "Cargo.toml").write_text("\n".join(lines))


def write_cargo_workspace(folder: Path) -> None:
    """Its program, `app`, prints how many functions the libraries have in all."""
    steps = range(FUNCTIONS_PER_CRATE)
    body = "[n, 1].iter().map(|part| part.to_string()).filter_map(|text| text.parse::<u32>().ok()).sum()"
    library = "".join(f"fn step{step}(n: u32) -> u32 {{ {body} }}\n" for step in steps)
    calls = "".join(f"let n = step{step}(n);\n" for step in steps)
    library += f"pub fn count(n: u32) -> u32 {{\n{calls}n\n}}\n"
    names = [f"part{number}" for number in range(CRATES)]
    for name in names:
        write_crate(folder / "crates" / name, "lib.rs", library, [])
    total = " + ".join(f"{name}::count(0)" for name in names)
    write_crate(folder / "crates/app", "main.rs", f'fn main() {{ println!("{{}}", {total}); }}\n', names)
    (folder / "Cargo.toml").write_text('[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n')
