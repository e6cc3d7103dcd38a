// @ts-check
// The client of a hosted service, which keeps each object as a file in the folder that CLOUD names.

/** @typedef {Record<string, any>} Fields */

/** @type {(id: string) => string} */
const file = (id) => `${process.env.CLOUD}/${id}.json`;

exports.api = {
    /** @type {(id: string) => Fields | undefined} */
    load: (id) => require("fs").existsSync(file(id)) ? JSON.parse(require("fs").readFileSync(file(id), "utf8")) : undefined,
    /** @type {(id: string, fields: Fields) => Fields} */
    store: (id, fields) => {
        require("fs").writeFileSync(file(id), JSON.stringify(fields));
        return fields;
    },
    /** @type {(id: string) => void} */
    drop: (id) => require("fs").rmSync(file(id), { force: true }),
    /** @type {(kind: string) => string} */
    newId: (kind) => `${kind}-${require("crypto").randomBytes(4).toString("hex")}`,
};
