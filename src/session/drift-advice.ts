// What drift correction does about each event.
import { takeNotice } from '../drift/drift-store';
import { onAnswer, onPrompt } from './drift/goal';
import type { Adviser } from './scene';

export const adviseOnDrift: Adviser = async (scene, event) => {
  const { settings, place } = scene;
  if (!settings.drift || !place) return undefined;
  if (event.type === 'afterTool' || event.type === 'beforeTool') {
    return (await import('./drift/steps')).onTool(scene, place, event);
  }
  if (event.type === 'prompt' && !event.agent) await onPrompt(scene, place, event);
  if (event.type !== 'stop' || event.agent) return undefined;
  await onAnswer(scene, place, event);
  return { notice: takeNotice(scene.grove.db, event, event.at) };
};
