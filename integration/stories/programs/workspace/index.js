// @ts-check
const pulumi = require("@pulumi/pulumi");
const { api } = require("./api");

/** @typedef {Record<string, any>} Fields */
/** @typedef {(name: string, inputs: Fields, opts?: pulumi.CustomResourceOptions) => pulumi.dynamic.Resource & Fields} Maker */

/**
 * @param {string} kind
 * @param {string[]} fields what a program may set
 * @param {string[]} fixed those fields that the service cannot change
 * @param {(fields: Fields, id: string) => Fields} answer what the service adds or rewrites
 * @returns {Maker}
 */
function resourceType(kind, fields, fixed, answer) {
    /** @type {(all: Fields) => Fields} */
    const pick = (all) => Object.fromEntries(fields.filter((key) => key in all).map((key) => [key, all[key]]));
    /** @type {(id: string, inputs: Fields) => Fields} */
    const save = (id, inputs) => api.store(id, { ...api.load(id), ...pick(inputs), ...answer(inputs, id) });

    /** @type {pulumi.dynamic.ResourceProvider} */
    const provider = {
        async create(inputs) {
            const id = api.newId(kind.toLowerCase());
            return { id, outs: save(id, inputs) };
        },
        async read(id) {
            const props = api.load(id);
            return props ? { id, props, inputs: pick(props) } : { id: "", props: {} };
        },
        async diff(id, olds, news) {
            const changed = fields.filter((key) => JSON.stringify(olds[key]) !== JSON.stringify(news[key]));
            return { changes: changed.length > 0, replaces: changed.filter((key) => fixed.includes(key)) };
        },
        async update(id, olds, news) { return { outs: save(id, news) }; },
        async delete(id) { api.drop(id); },
    };
    return (name, inputs, opts) => new pulumi.dynamic.Resource(provider, name, inputs, opts, "forge", kind);
}

const team = resourceType("Team", ["slug", "members"], ["slug"], ({ members }) => ({ members: [...members].sort() }));
const repository = resourceType("Repository", ["slug", "visibility", "owner"], [], ({ slug }, id) => ({
    cloneUrl: `https://forge.example.com/${slug}.git`,
    collaborators: api.load(id)?.collaborators ?? [],
    updatedAt: new Date().toISOString(),
}));
const protection = resourceType("Protection", ["repository", "branch", "approvals"], ["repository", "branch"], () => ({}));
const grant = resourceType("Grant", ["team", "repository", "level"], ["team", "repository"], () => ({}));
const runner = resourceType("Runner", ["size", "labels"], [], ({ size }, id) => {
    if (!["small", "large"].includes(size)) throw new Error(`422 Unprocessable Entity: no runner size "${size}"`);
    return { address: `${id}.runners.example.com` };
});
const hook = resourceType("Hook", ["repository", "url", "secret", "filter"], ["repository"], ({ filter }) => ({
    filter: JSON.stringify(JSON.parse(filter)),
}));

const backend = team("backend", { slug: "backend", members: ["rui", "ada", "kim"] });
const mobile = team("mobile", { slug: "mobile", members: ["ola", "zoe"] });
const billing = repository("billing", { slug: "billing", visibility: "private", owner: "acme", cloneUrl: undefined });
const app = repository("app", { slug: "app", visibility: "private", owner: "acme" });
repository("handbook", { slug: "handbook", visibility: "internal", owner: "acme" });
protection("billing-main", { repository: billing.id, branch: "main", approvals: 2 });
protection("app-main", { repository: app.id, branch: "main", approvals: 1 });
grant("backend-billing", { team: backend.id, repository: billing.id, level: "write" });
grant("mobile-app", { team: mobile.id, repository: app.id, level: "write" });
grant("mobile-billing", { team: mobile.id, repository: billing.id, level: "read" });
const builder = runner("builder", { size: "small", labels: ["linux"], address: undefined });
hook("billing-ci", {
    repository: billing.id,
    url: "https://ci.example.com/hooks/billing",
    secret: new pulumi.Config().requireSecret("hookSecret"),
    filter: JSON.stringify({ events: ["push"], branches: ["main"] }, null, 2),
});

exports.billingCloneUrl = billing.cloneUrl;
exports.builderAddress = builder.address;
