scriptencoding utf-8
" All that the hub can ask of a chat.

function! piact#calls#sync(chat) abort
  call piact#chat#request(a:chat, 'sync')
endfunction

function! piact#calls#session(chat, id) abort
  let a:chat.session = a:id
endfunction

function! piact#calls#patch(chat, panel, start, removed, lines) abort
  call piact#buffer#patch(a:chat[a:panel], a:start, a:removed, a:lines)
endfunction

function! piact#calls#cursor(chat, line) abort
  if bufnr() == a:chat.chat.buffer
    call cursor(a:line, 0)
  endif
endfunction

function! piact#calls#languages(chat, languages) abort
  for panel in [a:chat.chat, a:chat.thinking]
    call extend(panel.languages, a:languages)
    for window in win_findbuf(panel.buffer)[:0]
      call win_execute(window, 'call piact#fences#highlight()')
    endfor
  endfor
endfunction

function! piact#calls#status(chat, text, model, usage) abort
  let a:chat.status = {'text': a:text, 'model': a:model, 'usage': a:usage}
  " Setting the option marks every status line for the next redraw; :redrawstatus would draw twice.
  noautocmd let &g:ruler = &g:ruler
  call piact#chat#announce('PiStatus')
endfunction

function! piact#calls#busy(chat, busy) abort
  if a:chat.busy != a:busy + 0
    let a:chat.busy = a:busy + 0
    call piact#reload#listen()
    if a:chat.hidden
      call piact#chat#say_of_hidden(a:chat, a:busy ? 'pi is working.' : 'pi has finished.')
    endif
    call piact#chat#announce(a:busy ? 'PiTurnStart' : 'PiTurnEnd')
  endif
endfunction

function! piact#calls#words(chat, commands, models, efforts) abort
  call extend(a:chat, {'commands': a:commands, 'models': a:models, 'efforts': a:efforts})
endfunction

function! piact#calls#history(chat, prompts) abort
  call extend(a:chat.history, filter(a:prompts, {_, text -> index(a:chat.history, text) < 0}), 0)
endfunction

" A new hub sends the same drafts again.
function! piact#calls#draft(chat, text, key) abort
  if !has_key(a:chat.drafts, a:key)
    call piact#prompt#add(a:chat.chat, a:text)
    let a:chat.drafts[a:key] = 1
  endif
endfunction

" The oldest unconfirmed prompt is on disk, or was refused.
function! piact#calls#sent(chat, taken) abort
  if !empty(a:chat.unconfirmed)
    if !a:taken
      call piact#prompt#add(a:chat.chat, a:chat.unconfirmed[0])
    endif
    call remove(a:chat.unconfirmed, 0)
    call piact#reload#listen()
  endif
endfunction

function! piact#calls#give_back(chat) abort
  while !empty(a:chat.unconfirmed)
    call piact#calls#sent(a:chat, 0)
  endwhile
endfunction

" For when no conversation is open. The line goes last, where it shifts none of the hub's.
function! piact#calls#fail(chat, text) abort
  let [panel, lines] = [a:chat.chat, ['⛔ ' . a:text, '']]
  if panel.lines[-2:] !=# lines
    call piact#buffer#patch(panel, len(panel.lines), 0, lines)
  endif
  call piact#calls#give_back(a:chat)
  call piact#calls#question(a:chat, {})
  call piact#calls#busy(a:chat, 0)
  call piact#calls#status(a:chat, 'agent stopped', '', '')
endfunction

function! piact#calls#question(chat, question) abort
  call piact#question#change(a:chat, a:question)
endfunction

function! piact#calls#reload(chat, except = []) abort
  call piact#reload#check(a:chat, a:except)
endfunction

function! piact#calls#review(chat, screen) abort
  call piact#review#show(a:chat, a:screen)
endfunction

function! piact#calls#say(chat, text) abort
  call piact#ui#say(a:text)
endfunction

" Each choice is a label, and the fields of the request that it makes.
function! piact#calls#pick(chat, title, do, choices) abort
  call piact#ui#pick(a:title, map(copy(a:choices), 'v:val[0]'),
        \ {index -> index < 0 ? 0 : piact#chat#request(a:chat, a:do, a:choices[index][1])})
endfunction

function! piact#calls#jump(chat, path, line, column) abort
  " Not in this callback: opening a file can ask questions, and run any of the user's autocommands.
  call timer_start(0, {-> piact#layout#edit(bufadd(fnamemodify(a:path, ':.')), [a:line, a:column])})
endfunction

function! piact#calls#output(chat, path) abort
  call piact#ui#view(readfile(a:path))
endfunction

function! piact#calls#changes(chat, files) abort
  if empty(a:files)
    return piact#ui#say('pi has changed no file in this conversation.')
  endif
  call setqflist([], ' ', {'title': 'Changed by pi',
        \ 'items': map(a:files, {_, file -> {'filename': file[0], 'lnum': file[1], 'text': 'changed by pi'}})})
  call piact#layout#go_to_code()
  execute 'belowright copen' min([len(a:files), 10])
endfunction
