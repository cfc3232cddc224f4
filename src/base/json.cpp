/* The shim between C and simdjson's document model, whose handles are two plain words. */
#include <cstring>
#include <glib.h>
#include <new>
#include <simdjson.h>

extern "C" {
#include "base/json.h"
#include "base/text.h"
}

namespace dom = simdjson::dom;

struct json_doc {
    dom::document document;
};

namespace
{

template <typename Handle> Handle load(const uint64_t *words)
{
    static_assert(std::is_trivially_copyable_v<Handle> && sizeof(Handle) == 2 * sizeof *words);
    Handle handle;
    std::memcpy(static_cast<void *>(&handle), words, sizeof handle);
    return handle;
}

template <typename Handle> void store(uint64_t *words, Handle handle)
{
    std::memcpy(words, &handle, sizeof handle);
}

template <typename Value> Value as(json value)
{
    return load<dom::element>(value.opaque).get<Value>().value_unsafe();
}

json wrap(dom::element element)
{
    json value{};
    value.kind = element.is_object()   ? JSON_OBJECT
                 : element.is_array()  ? JSON_ARRAY
                 : element.is_string() ? JSON_STRING
                 : element.is_bool()   ? JSON_BOOL
                 : element.is_null()   ? JSON_NULL
                                       : JSON_NUMBER;
    store(value.opaque, element);
    return value;
}

template <typename Container> void begin(json_cursor &cursor, json container)
{
    store(cursor.opaque, as<Container>(container).begin());
    store(cursor.opaque + 2, as<Container>(container).end());
}

template <typename Container> bool advance(json_cursor &cursor)
{
    auto at = load<typename Container::iterator>(cursor.opaque);
    if (at == load<typename Container::iterator>(cursor.opaque + 2))
        return false;
    if constexpr (std::is_same_v<Container, dom::object>) {
        cursor.key = at.key_c_str();
        cursor.value = wrap(at.value());
    } else {
        cursor.value = wrap(*at);
    }
    store(cursor.opaque, ++at);
    cursor.index++;
    return true;
}

} // namespace

json_doc *json_parse(const char *text, size_t size, hepta_error *err)
{
    auto *doc = new (std::nothrow) json_doc;
    dom::parser parser;
    auto code =
        doc ? parser.parse_into_document(doc->document, text, size).error() : simdjson::MEMALLOC;
    if (code == simdjson::SUCCESS)
        return doc;
    delete doc;
    if (code == simdjson::MEMALLOC)
        error_set(err, HEPTA_NO_MEMORY, "out of memory for %zu bytes of JSON", size);
    else
        error_set(err, HEPTA_BAD_INPUT, "not valid JSON (%s)", simdjson::error_message(code));
    return nullptr;
}

json_doc *json_read(const char *path, hepta_error *err)
{
    g_autoptr(GString) text = text_read(path, err);
    json_doc *doc = text ? json_parse(text->str, text->len, err) : nullptr;
    if (text && !doc)
        error_prefix(err, "%s", path);
    return doc;
}

void json_close(json_doc *doc)
{
    delete doc;
}

json json_root(const json_doc *doc)
{
    return doc ? wrap(doc->document.root()) : json{};
}

json json_get(json object, const char *key)
{
    dom::element member;
    if (object.kind != JSON_OBJECT || as<dom::object>(object)[key].get(member))
        return json{};
    return wrap(member);
}

size_t json_count(json value)
{
    /* simdjson's own size() stops counting at 2^24. */
    size_t count = 0;
    json_each (member, value)
        count++;
    return count;
}

const char *json_string(json value, size_t *size)
{
    auto text = value.kind == JSON_STRING ? as<std::string_view>(value) : std::string_view();
    if (size)
        *size = text.size();
    return text.data();
}

bool json_integer(json value, int64_t *integer)
{
    return value.kind == JSON_NUMBER && !load<dom::element>(value.opaque).get(*integer);
}

double json_number(json value, double otherwise)
{
    return value.kind == JSON_NUMBER ? as<double>(value) : otherwise;
}

bool json_bool(json value, bool otherwise)
{
    return value.kind == JSON_BOOL ? as<bool>(value) : otherwise;
}

const char *json_describe(json value)
{
    static const char *const names[] = {"missing",  "null",   "true or false", "a number",
                                        "a string", "a list", "an object"};
    return names[value.kind];
}

char *json_print(json value)
{
    if (value.kind == JSON_ABSENT)
        return g_strdup("null");
    return g_strdup(simdjson::minify(load<dom::element>(value.opaque)).c_str());
}

json_cursor json_walk(json container)
{
    json_cursor cursor{};
    cursor.within = container.kind;
    cursor.index = SIZE_MAX;
    if (container.kind == JSON_ARRAY)
        begin<dom::array>(cursor, container);
    else if (container.kind == JSON_OBJECT)
        begin<dom::object>(cursor, container);
    return cursor;
}

bool json_next(json_cursor *cursor)
{
    if (cursor->within == JSON_ARRAY)
        return advance<dom::array>(*cursor);
    return cursor->within == JSON_OBJECT && advance<dom::object>(*cursor);
}
