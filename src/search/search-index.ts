import type { Database } from '../base/database';
import {
  appendDocuments,
  type Collection,
  collectionSchema,
  createCollection,
  findCollection,
  LAYOUT,
  type NewDocument,
  passagesAt,
  readPostings,
  readTimes,
  readTimesAmong,
  removeDocuments,
} from './collection';
import { type Candidate, findCandidates, type RankingSource } from './features';
import { type SearchDocument, toPassages } from './passages';
import { type ParsedQuery, parseQuery, type SearchQuery } from './query';
import { rankCandidates, type SearchHit } from './ranking';
import { fuse } from './semantic/fusion';
import { removeVectors, vectorSchema } from './semantic/vector-store';
import { toTimeline } from './timeline';

export type { NewDocument, SearchDocument, SearchHit, SearchQuery };

export const searchSchema = collectionSchema + vectorSchema;

/** Documents in named collections (a project's memories, a session's pages), inside the owner's store. */
export interface SearchIndex {
  /** Adds or replaces documents, in the caller's transaction. */
  put(collection: string, documents: readonly SearchDocument[]): void;
  /** As `put`, for documents that were tokenised before the store was locked. */
  putPassages(collection: string, documents: readonly NewDocument[]): void;
  /** Removes documents, and leaves none of their words in the store. */
  remove(collection: string, keys: readonly number[]): void;
  /** Best first. */
  search(collection: string, query: SearchQuery): SearchHit[];
}

export const openRankingSource = (
  db: Database,
  collection: Collection,
  before?: number,
  among?: readonly number[],
): RankingSource => ({
  // Documents outside `among` get the time of a removed one. Only a cutoff makes the search check times, so one is set.
  timeline: among
    ? toTimeline(readTimesAmong(db, collection, among), before ?? Number.MAX_VALUE)
    : toTimeline(readTimes(db, collection), before),
  postings: (terms) => readPostings(db, collection, terms),
  passages: (ordinals) => passagesAt(db, collection, ordinals),
});

/** The name of the collection that a rebuild is filling. Every write goes to it as well. */
export const rebuildingName = (name: string): string => `${name}\nrebuilding`;

/** Of documents with one key, the last counts. */
export const toDocuments = (documents: readonly SearchDocument[]): NewDocument[] =>
  [...new Map(documents.map((document) => [document.key, document])).values()].map((document) => ({
    key: document.key,
    time: document.time,
    passages: toPassages(document),
  }));

export function replaceDocuments(
  db: Database,
  collection: Collection,
  keys: readonly number[],
  documents: readonly NewDocument[],
): void {
  removeDocuments(db, collection, keys);
  appendDocuments(db, collection, documents);
}

/** The documents that share words with a query, before they are ranked. */
export interface Retrieved {
  query: SearchQuery;
  parsed: ParsedQuery;
  candidates: Candidate[];
}

export function retrieve(db: Database, name: string, query: SearchQuery): Retrieved {
  const parsed = parseQuery(query);
  const candidates = db.read(() => {
    const collection = findCollection(db, name);
    return collection
      ? findCandidates(openRankingSource(db, collection, query.before, query.among), parsed, query.limit)
      : [];
  });
  return { query, parsed, candidates };
}

/** Best first, with the query's `similar` documents fused in. */
export function rankRetrieved({ query, parsed, candidates }: Retrieved): SearchHit[] {
  const hits = rankCandidates(candidates, parsed);
  return (query.similar?.length ? fuse(hits, query.similar, parsed) : hits).slice(0, query.limit);
}

export function openSearchIndex(db: Database, layout = LAYOUT): SearchIndex {
  const write = (name: string, keys: readonly number[], documents: readonly NewDocument[]) =>
    db.write(() => {
      const rebuilding = findCollection(db, rebuildingName(name));
      if (rebuilding) replaceDocuments(db, rebuilding, keys, documents);
      replaceDocuments(db, findCollection(db, name) ?? createCollection(db, name, layout), keys, documents);
      removeVectors(db, name, keys);
    });
  const putPassages = (name: string, documents: readonly NewDocument[]) =>
    write(
      name,
      documents.map(({ key }) => key),
      documents,
    );
  return {
    put: (name, documents) => putPassages(name, toDocuments(documents)),
    putPassages,
    remove: (name, keys) => write(name, keys, []),
    search: (name, query) => rankRetrieved(retrieve(db, name, query)),
  };
}
