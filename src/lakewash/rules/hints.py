"""What a column's name suggests. Hints are whole words in any spelling: `FechaAlta` has `fecha`, `hotel` no `tel`."""

import re
import unicodedata

_CODE = (
    "id ids uuid guid key clave codigo code cod ref referencia reference sku ean isbn gtin identificador identificativo"
)
_DOCUMENT = "pedido factura albaran expediente contrato order invoice ticket transaction transaccion cuenta account"
_NUMBERED = "n no nr nro num numero number"
_MEASURE = "importe total precio price amount cost coste valor value cantidad quantity qty saldo salario salary peso"
_POSTCODE = "cp c_p cod_pos cod_post codpos codpost codpostal postal zip zipcode postcode cep"
_LABEL = "year ano anio anyo ejercicio mes month dia day trimestre quarter fips phone tel telefono movil fax dni nif"
_REGION = (
    "country countries ctry cntry pais paises nation nationality nacionalidad nacionalidade citizenship iso cc region "
    "regiao continent continente territory territorio market mercado zona zone geo origin origen origem destination "
    "destino ship_to ship_from language lang idioma locale"
)
_PERSON = (
    "nombre nome name fullname firstname lastname apellido apellidos surname sobrenome apelido razon_social cliente "
    "customer titular empresa company proveedor supplier paciente patient empleado employee contacto contact"
)


def plain(name: str) -> str:
    """Without accents."""
    return "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", plain(name))]


def hints(name: str, vocabulary: str) -> bool:
    """Whether the name holds a word of the vocabulary, in which `id_personal` stands for two words in a row."""
    spelled = f"_{'_'.join(words(name))}_"
    return any(f"_{word}_" in spelled for word in vocabulary.split())


def names_identifier(name: str) -> bool:
    """`id_cliente`, `pedido` and `Transaction Number`, but not `total_pedido` or `num_hijos`."""
    counted = hints(name, "number_of") or any(word.endswith("s") for word in words(name))
    named = hints(name, _CODE) or (hints(name, _NUMBERED) and not counted) or "_".join(words(name)) in _DOCUMENT.split()
    return named and not hints(name, _MEASURE) and not names_postcode(name)


def names_postcode(name: str) -> bool:
    return hints(name, _POSTCODE) and not hints(name, _MEASURE)


def names_label(name: str) -> bool:
    """A whole number that names something, such as a year, and so has no outliers."""
    return names_identifier(name) or names_postcode(name) or (hints(name, _LABEL) and not hints(name, _MEASURE))


def names_measure(name: str) -> bool:
    return hints(name, _MEASURE)


def names_region(name: str) -> bool:
    """A country, a part of the world or a language, whose codes include NA, NO and SI."""
    return hints(name, _REGION)


def names_person(name: str) -> bool:
    """A person's or a firm's name, or a part of it."""
    return hints(name, _PERSON) and not names_identifier(name)


def names_document(name: str) -> bool:
    """An order, an invoice or the like."""
    return hints(name, f"{_DOCUMENT} venta sale compra pago payment reserva booking visita cita") and not hints(
        name, "cuenta account"
    )
