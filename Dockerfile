FROM python:3.14-slim
COPY . /source
RUN pip install --no-cache-dir "/source[server,postgres]" && rm -r /source \
    && install -d -o 10001 -m 700 /data
USER 10001
ENV SPEAKERVER_STORE=/data/voices.db
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["speakerver"]
CMD ["serve", "--host", "0.0.0.0"]
