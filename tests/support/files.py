"""Datasets given as {path: content}, in archives and in each kind of store."""

import io
import json
import tarfile
import zipfile

import pyarrow as pa

STORES = ["repo", "bucket", "folder"]


def write_folder(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def store(kind, files, hub, name, folder):
    """Puts the files in a repo, a bucket or the folder, and gives the path to load."""
    if kind == "folder":
        return write_folder(folder, files)
    (hub.put_files if kind == "repo" else hub.put_bucket_files)(name, files)
    return name if kind == "repo" else f"buckets/{name}"


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def arrow_bytes(table, kind="stream", batch_rows=None, **options):
    sink = pa.BufferOutputStream()
    with getattr(pa.ipc, f"new_{kind}")(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)
    return sink.getvalue().to_pybytes()


def zip_bytes(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def tar_bytes(members, mode="w", **options):
    """`members` is a dict or a list of pairs. `None` stands for a folder."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode, **options) as archive:
        for path, content in members.items() if isinstance(members, dict) else members:
            data = content.encode() if isinstance(content, str) else content or b""
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            entry.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()
