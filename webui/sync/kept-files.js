/** Pictures that wait on a paired device until the hub has them. localStorage is too small. */

import { newChangeId } from "../lib/api.js";

const STORE = "files";
// Another tab may have kept a file, and not yet have written down what it is for.
const GRACE_MILLISECONDS = 10_000;

/** @type {Promise<IDBDatabase> | undefined} */
let opening;

/**
 * Runs one request, and returns its result once that is on disk.
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} makeRequest
 * @returns {Promise<T>}
 */
async function inStore(mode, makeRequest) {
  opening ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("ideamine");
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  const transaction = (await opening).transaction(STORE, mode);
  const request = makeRequest(transaction.objectStore(STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/**
 * Keeps a file and returns its key, or null if the device's storage is full or closed.
 * @param {File} file
 */
export async function keepFile(file) {
  const key = `${Date.now()}-${newChangeId()}`;
  try {
    // The bytes, since a file from the gallery is only lent to the page.
    const value = { bytes: await file.arrayBuffer(), name: file.name, type: file.type };
    await inStore("readwrite", (store) => store.put(value, key));
    return key;
  } catch {
    return null;
  }
}

/** @param {string} key */
export async function keptFile(key) {
  const value = await inStore("readonly", (store) => store.get(key)).catch(() => null);
  return value ? new File([value.bytes], value.name, { type: value.type }) : null;
}

/** @param {() => (string | null | undefined)[]} keysInUse */
export async function deleteOtherFiles(keysInUse) {
  const keys = await inStore("readonly", (store) => store.getAllKeys()).catch(() => []);
  for (const key of keys.map(String)) {
    const isOld = Date.now() - Number.parseInt(key, 10) > GRACE_MILLISECONDS;
    if (isOld && !keysInUse().includes(key)) {
      await inStore("readwrite", (store) => store.delete(key)).catch(() => null);
    }
  }
}
