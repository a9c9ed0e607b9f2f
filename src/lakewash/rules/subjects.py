"""What a column is about, going by its name: people, things or groups. In Spanish, Portuguese and English.

This decides whether a report may show the column's values, so it errs towards hiding them. To count as a thing's or a
group's, a name must have every word on a list. To count as personal, it needs only one.
Needs only the standard library.
"""

from collections.abc import Collection

from lakewash.rules.hints import hints, names_document, plain, words


def vocabulary(text: str) -> frozenset[str]:
    """Make a set of the words in a text."""
    return frozenset(text.split())


_PRODUCTS = vocabulary("product products producto productos produto produtos articulo articulos artigo item items")
_GOODS = vocabulary(
    "sku ean upc gtin isbn barcode barras price prices precio precios preco pvp msrp stock existencias estoque "
    "inventory inventario"
)
"""The columns that a catalogue has, and a bank statement or a list of people does not."""
_TOPICS = _PRODUCTS | _GOODS | vocabulary("brand marca warehouse almacen armazem sensor")
"""A table with one of these is about things, unless it has a personal column."""
_THINGS = _TOPICS | vocabulary(
    "quantity qty cantidad quantidade currency moneda moeda divisa voltage voltaje kwh humidity humedad umidade "
    "rainfall precipitacion"
)
"""These are about things in any table."""
_DESCRIPTIONS = vocabulary("description descripcion descricao desc")
_DETAILS = vocabulary(
    "category categoria subcategory subcategoria family familia type tipo class clase line linea range gama model "
    "modelo unit units unidad unidades unidade uom unitario measure medida "
    "color colour cor size talla tamano tamanho material weight peso volume volumen width ancho largura height alto "
    "altura length largo comprimento depth temperature temperatura cost coste costo custo amount importe valor value "
    "total subtotal discount descuento desconto tax vat iva margin margen margem rating valoracion id code codigo cod "
    "ref reference referencia lot lote batch date fecha data time hora timestamp year ano created updated added alta "
    "expiry caducidad validade release lanzamiento warranty garantia status estado active activo ativo available "
    "disponible disponivel sale sales venta ventas venda purchase compra list retail base net neto gross bruto min "
    "minimo max maximo"
)
"""These are about things only in a table of things: the weight or the category of a person is personal."""
_NAMES = vocabulary("name nombre nome title titulo")
_FILLERS = vocabulary(
    "de del do da of in en em per por con sin com sem no n num numero eur usd brl gbp kg g cm mm ml l pct"
)
"""Joining words and units, which change nothing about a name."""
_GROUPS = vocabulary(
    "city ciudad cidade town municipio localidad poblacion province provincia state estado region regiao comunidad "
    "autonoma country pais zone zona area district distrito category categoria subcategory subcategoria type tipo "
    "status segment segmento channel canal method metodo forma mode modo payment pago pagamento shipping ship envio "
    "department departamento section seccion sector store tienda loja branch sucursal supplier proveedor fornecedor "
    "manufacturer fabricante carrier transportista priority prioridad plan tarifa language idioma"
)
"""Places and classes. Their values often have several capitalised words, as people's names do."""
_GROUP_OWNERS = vocabulary(
    "customer cliente client employee empleado user usuario account cuenta conta card tarjeta order pedido"
)
"""These may stand beside a group's word, as in `tipo_cliente`, without making the column personal."""
_IDENTIFYING = (
    "name names nombre nombres nome fullname firstname lastname surname apellido apellidos sobrenome apelido alias "
    "nickname person persona pessoa customer client cliente buyer comprador employee empleado trabajador funcionario "
    "staff patient paciente student alumno aluno estudiante member socio guest huesped passenger pasajero titular "
    "owner propietario manager gerente jefe responsable responsavel vendedor seller salesperson comercial agent "
    "agente author autor doctor medico teacher profesor driver conductor contact contacto contato recipient "
    "destinatario beneficiario razon_social user username usuario login created_by updated_by dni nie nif cif cpf cnpj "
    "rg curp rut nss ssn nino pasaporte passaporte passport documento identidad id_personal email correo mail phone "
    "telephone tel telf tlf tfno movil mobile telefono telefone telemovel celular iban ccc cuenta conta account "
    "tarjeta card cartao address direccion domicilio endereco morada street calle rua ip mac imei matricula plate placa"
)
_SENSITIVE = (
    "password passwd pwd contrasena senha pin token secret birth birthday birthdate dob born nacimiento nac nascimento "
    "salary salario sueldo wage wages income ingresos renta renda nomina remuneracion retribucion bonus debt deuda "
    "diagnosis diagnostico disease enfermedad doenca illness condition patologia icd cie symptom symptoms sintoma "
    "sintomas treatment tratamiento tratamento medication medicacion medicamento allergy alergia alergias health salud "
    "saude disability discapacidad pregnant embarazo hiv vih blood sangre religion religiao ethnicity etnia race raza "
    "raca sexual orientation orientacion political politica politico partido union sindicato criminal delito condena "
    "offence offense lat latitude latitud lon lng longitude"
)


def names_identity(name: str) -> bool:
    """Whether the column tells people apart: `cliente` and `email`, but not `tipo_cliente` or `nombre_producto`."""
    return hints(name, _IDENTIFYING) and not names_group(name) and not names_thing(name)


def names_sensitive(name: str) -> bool:
    """Whether the column holds secrets, births, pay, health, beliefs or whereabouts."""
    return hints(name, _SENSITIVE)


def names_group(name: str) -> bool:
    """Whether the column holds places or classes, such as `ciudad` or `customer_segment`."""
    return _is_made_of(name, _GROUPS, _GROUP_OWNERS | _NAMES)


def names_thing(name: str) -> bool:
    """Whether the column is about things: `sku`, `precio unitario` and `product_name`, but not `product_owner`."""
    return _is_made_of(name, _THINGS, _DETAILS | _NAMES | _DESCRIPTIONS)


def names_detail(name: str) -> bool:
    """Whether the column describes whatever the table is about, as `categoria`, `weight_kg` and `id` do."""
    return _is_made_of(name, _DETAILS, frozenset())


def names_topic(name: str) -> bool:
    """Whether the column shows the table to be about things. A product or a price does, but not a quantity."""
    return names_thing(name) and not _TOPICS.isdisjoint(words(name))


def names_catalogue_entry(name: str, columns: Collection[str]) -> bool:
    """Whether a bare `name` or `description` among these columns is a product's, and not a buyer's or a payment's."""
    if not _is_made_of(name, _NAMES | _DESCRIPTIONS, frozenset()):
        return False
    topics = [column for column in columns if names_topic(column)]
    has_goods = any(_GOODS.intersection(words(column)) for column in topics)
    has_category = any(hints(column, "category categoria") for column in columns)
    if not has_goods or not (len(topics) > 1 or has_category):
        return False
    is_named_elsewhere = any(_is_made_of(column, _PRODUCTS, _NAMES) for column in columns)
    could_be_buyer = is_named_elsewhere or any(map(names_document, columns))
    return _NAMES.isdisjoint(words(name)) or not could_be_buyer


def is_known_heading(name: str) -> bool:
    """Whether the name has a word that people head a column with."""
    impersonal = _THINGS | _DETAILS | _DESCRIPTIONS | _GROUPS
    return not impersonal.isdisjoint(words(name)) or hints(name, f"{_IDENTIFYING} {_SENSITIVE}")


def _is_made_of(name: str, needed: frozenset[str], optional: frozenset[str]) -> bool:
    """Whether the name has a `needed` word, and no word that is not listed. One in another script is not."""
    if any(char.isalpha() and not char.isascii() for char in plain(name)):
        return False
    name_words = set(words(name))
    return bool(name_words & needed) and name_words <= needed | optional | _FILLERS
