"""Receive a request's table as a file."""

from tempfile import SpooledTemporaryFile

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException

from app.readers.formats import IN_MEMORY_BYTES, Body
from models.errors import BadInput


async def receive(request: Request) -> Body:
    content_type = request.headers.get("content-type", "")
    if content_type.lower().startswith("multipart/form-data"):
        try:
            form = await request.form(max_files=1)
        except MultiPartException as error:
            raise BadInput(f"The multipart form cannot be read: {error.message}") from error
        part, others = form.get("file"), tuple(name for name in form if name != "file")
        if not isinstance(part, UploadFile):
            raise BadInput("The multipart form needs a file in the field named 'file'.")
        return Body(part.file, part.content_type or "", part.filename or "", others)
    file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    async for block in request.stream():
        file.write(block)
    return Body(file, content_type)
