// @ts-check
const pulumi = require("@pulumi/pulumi");

/** @typedef {Record<string, any>} Fields */

// Changing this changes every provider's code, and so its __provider input.
const library = "1.0";

/** @type {(id: string) => string} */
const file = (id) => `${process.env.CLOUD}/${id}`;
/** @type {(id: string) => Fields} */
const load = (id) => JSON.parse(require("fs").readFileSync(file(id), "utf8"));

/** @type {pulumi.dynamic.ResourceProvider["create"]} */
const create = async ({ zone }) => {
    const id = require("crypto").randomUUID();
    const outs = { zone, address: `${id}.example.com` };
    require("fs").writeFileSync(file(id), JSON.stringify(outs));
    return { id: library && id, outs };
};

/** @type {Record<string, Partial<pulumi.dynamic.ResourceProvider>>} */
const parts = {
    strict: { diff: async (id, olds, news) => ({ replaces: olds.zone === news.zone ? [] : ["zone"] }) },
    tolerant: {
        diff: async (id, olds, news) => {
            if (olds.zone === undefined) return { changes: true };
            return { changes: olds.zone !== news.zone, replaces: olds.zone === news.zone ? [] : ["zone"] };
        },
    },
    update: { update: async (id) => ({ outs: load(id) }) },
    read: { read: async (id) => ({ id, props: load(id) }) },
};

/** @type {Record<string, string[]>} */
const resources = require("./resources.json");
for (const [name, names] of Object.entries(resources)) {
    const provider = Object.assign({ create }, ...names.map((part) => parts[part]));
    new pulumi.dynamic.Resource(provider, name, { zone: "north", address: undefined });
}
