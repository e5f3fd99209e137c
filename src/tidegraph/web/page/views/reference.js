// The HTTP API, read from its own OpenAPI description.
import { h } from "../dom.js";
import { card, heading, tag } from "../parts.js";
import { prose } from "../prose.js";
import { table } from "../table.js";

const nameOf = (reference) => reference.split("/").at(-1);

export async function reference(page) {
  const { info, paths, components } = await (await fetch("/openapi.json")).json();
  const resolve = (schema) => (schema.$ref ? components.schemas[nameOf(schema.$ref)] : schema);

  function typeOf(given) {
    const { anyOf, items, type, enum: values } = resolve(given);
    if (anyOf) return anyOf.filter(({ type }) => type !== "null").map(typeOf).join(" or ");
    return values?.join(" | ") ?? (items ? `list of ${typeOf(items)}` : type ?? "any");
  }

  function operation(method, path, { summary, description = "", parameters = [], requestBody }) {
    const { properties = {}, required = [] } = requestBody ? resolve(Object.values(requestBody.content)[0].schema) : {};
    const fields = [
      ...parameters.filter((field) => field.in !== "path"),
      ...Object.entries(properties).map(([name, schema]) => ({ name, schema, in: "body", required: required.includes(name) })),
    ];
    return h("li", {}, h("details.wide", {},
      h("summary", {}, tag(method.toUpperCase(), method !== "get" && "bought"), " ", h("code", {}, page ? path.replace("{id}", page.collection) : path), h("span.muted", {}, ` ${summary}`)),
      h("div.prose.more", {}, prose(description), fields.length > 0 && table(`Fields of ${method.toUpperCase()} ${path}`, [
        { title: "Field", value: ({ name }) => name, cell: ({ name, required }) => [h("code", {}, name), required && [" ", tag("required")]] },
        { title: "In", value: (field) => field.in, minor: true },
        { title: "Type", value: ({ schema }) => typeOf(schema) },
        { title: "Default", value: ({ schema }) => (schema.default == null ? null : JSON.stringify(schema.default)), minor: true },
        { title: "Meaning", value: ({ schema }) => schema.description, cell: ({ schema }) => prose(schema.description ?? "") },
      ], fields, { first: Infinity }))));
  }

  const all = Object.entries(paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, about]) => [method, path, about]));
  return [
    heading("HTTP API", info.summary, h("a", { href: "/openapi.json" }, "openapi.json")),
    [...Map.groupBy(all, ([, , { tags }]) => tags[0])].map(([title, operations]) =>
      card(title, null, h("ul.list", {}, operations.map((entry) => operation(...entry))))),
  ];
}
