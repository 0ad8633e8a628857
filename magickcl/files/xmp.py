"""XMP as bytes. Properties are edited in its text, so that the rest stays as it was written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from magickcl.files import segments

JPEG_LABEL, JPEG_EXTENSION_LABEL = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"

_ADOBE, _GOOGLE = b"http://ns.adobe.com/", b"http://ns.google.com/photos/1.0/"
_TIFF, _EXIF, _NOTE = _ADOBE + b"tiff/1.0/", _ADOBE + b"exif/1.0/", _ADOBE + b"xmp/note/"

#: A namespace, and a pattern for names in it.
Property = tuple[bytes, bytes]

ORIENTATION = (_TIFF, b"Orientation")
WIDTHS = ((_TIFF, b"ImageWidth"), (_EXIF, b"PixelXDimension"))
HEIGHTS = ((_TIFF, b"ImageLength"), (_EXIF, b"PixelYDimension"))
RESOLUTION = ((_TIFF, b"XResolution"), (_TIFF, b"YResolution"), (_TIFF, b"ResolutionUnit"))
COLOUR_LABELS = ((_ADOBE + b"photoshop/1.0/", b"ICCProfile"), (_EXIF, b"ColorSpace"))
#: Pictures inside the XMP, which would show the unedited image.
THUMBNAILS = ((_ADOBE + b"xap/1.0/", b"(?:Thumbnails|PageInfo)"), (_ADOBE + b"xap/1.0/g/img/", b"image"))
EMBEDDED = ((_GOOGLE + b"image/", rb"\w+"), (_GOOGLE + b"depthmap/", rb"\w+"))
#: These announce pictures or video after the JPEG's end, which no result has.
APPENDED = (
    (_GOOGLE + b"container/", b"Directory"),
    (_GOOGLE + b"camera/", rb"(?:MotionPhoto|MicroVideo)\w*"),
    (_ADOBE + b"hdr-gain-map/1.0/", b"Version"),
)

_HAS_EXTENSION = (_NOTE, b"HasExtendedXMP")
_POINTER = b'<rdf:Description rdf:about="" xmlns:xmpNote="' + _NOTE + b'" xmpNote:HasExtendedXMP="%s"/>'
_EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta>'
)
_END = b"</rdf:RDF>"


def _names(packet: bytes, property: Property) -> Iterator[bytes]:
    """A file chooses its own prefix for each namespace."""
    if property[0] in packet:
        for prefix in set(re.findall(rb"xmlns:([\w.-]+)\s*=\s*[\"']" + re.escape(property[0]) + rb"[\"']", packet)):
            yield re.escape(prefix) + b":" + property[1]


def patched(packet: bytes, values: Mapping[Property, object]) -> bytes:
    """Sets these properties, whether they are attributes or elements. Missing ones are not added."""
    for property, value in values.items():
        for name in _names(packet, property):
            pattern = rb"(\s" + name + rb"\s*=\s*[\"']|<" + name + rb">)[^<\"']*"
            packet = re.sub(pattern, rb"\g<1>" + str(value).encode(), packet)
    return packet


def without(packet: bytes, properties: Iterable[Property]) -> bytes:
    for property in properties:
        for name in _names(packet, property):
            attribute = rb"\s" + name + rb"\s*=\s*(?:\"[^\"]*\"|'[^']*')"
            element = rb"<(" + name + rb")(?:\s[^<>]*?)?(?:/>|>.*?(?:</\1\s*>|\Z))"
            packet = re.sub(attribute + b"|" + element, b"", packet, flags=re.DOTALL)
    return packet


def merged(packet: bytes, extension: bytes) -> bytes:
    """One packet from the two that a JPEG may have."""
    found = re.search(rb"<rdf:RDF([^>]*)>(.*)" + _END, extension, re.DOTALL)
    if not found or _END not in packet:
        return packet
    # The extension's root is left behind, so the packet's root takes over its namespaces.
    declared = re.findall(rb"\s(xmlns:[\w.-]+)(\s*=\s*(?:\"[^\"]*\"|'[^']*'))", found[1])
    missing = b"".join(b" " + name + value for name, value in declared if name not in packet.partition(b"<rdf:D")[0])
    return packet.replace(b"<rdf:RDF", b"<rdf:RDF" + missing, 1).replace(_END, found[2] + _END, 1)


def from_jpeg(packets: list[bytes], extension_parts: list[bytes]) -> tuple[bytes, bytes]:
    """The packet and its extension. Each part of that starts with a checksum, the whole length and its offset."""
    packet = packets[0].rstrip(b"\0") if packets else b""
    parts = sorted((part[36:40], part[40:]) for part in extension_parts if part[:32] in packet)
    return without(packet, [_HAS_EXTENSION]), b"".join(data for _, data in parts)


def as_jpeg_segments(packet: bytes, extension: bytes) -> bytes:
    """What one segment can't hold goes into Adobe's extension, which the packet names by its MD5."""
    room = segments.MAX_BYTES - len(JPEG_LABEL) - (len(_POINTER) + 32 if extension else 0)
    if len(packet) > room:
        packet = re.sub(rb"(?<=>)\s+(?=<\?xpacket end)", b"", packet)  # padding
    if len(packet) > room:
        packet, extension = _EMPTY, re.sub(rb"<\?xpacket[^>]*>", b"", merged(packet, extension)).strip()
    further = b""
    if extension:
        from hashlib import md5

        checksum = md5(extension, usedforsecurity=False).hexdigest().upper().encode()
        packet = packet.replace(_END, _POINTER % checksum + _END, 1)
        head = JPEG_EXTENSION_LABEL + checksum + len(extension).to_bytes(4, "big")
        parts = segments.pieces(extension, segments.MAX_BYTES - len(head) - 4)
        further = segments.marked(segments.APP1, (head + start.to_bytes(4, "big") + part for start, part in parts))
    return segments.spread(segments.APP1, JPEG_LABEL, packet) + further
